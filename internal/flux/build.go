package flux

import (
	"cmp"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// SourceRef names a source. An empty Kind stands for any.
type SourceRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String returns Kind/namespace/name, as --source takes it.
func (s SourceRef) String() string { return s.Kind + "/" + s.Namespace + "/" + s.Name }

// Ref returns the source's name in a graph.
func (s SourceRef) Ref() graph.Ref {
	return graph.Ref{Kind: graph.Kind(s.Kind), ID: graph.ID{Namespace: s.Namespace, Name: s.Name}}
}

// Overlay is the part of a Kustomization's spec that kustomize carries out.
type Overlay struct {
	TargetNamespace, NamePrefix, NameSuffix string
	Patches                                 []kustomize.Patch
	Components                              []string
	IgnoreMissingComponents                 bool
}

// CommonMetadata is what a Kustomization or ResourceSet adds to each of its objects.
type CommonMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PostBuild says where a Kustomization's variables come from.
type PostBuild struct {
	Substitute         map[string]string `json:"substitute"`
	SubstituteFrom     []SourceRef       `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

// BuildSpec is the part of a Kustomization or ResourceSet that decides what it applies, and where.
type BuildSpec struct {
	Overlay
	Path           string
	SourceRef      SourceRef
	CommonMetadata CommonMetadata
	PostBuild      *PostBuild
	KubeConfig     KubeConfig
	Wait           bool
	// DependsOn and HealthChecks have the object's namespace where they give none.
	DependsOn, HealthChecks []graph.Ref
	// Steps counts those of a ResourceSet.
	Steps int
	// Fault is the first field of the wrong type that the build needs. The other fields are still read.
	Fault *FieldError
}

// DecodeBuildSpec reads the JSON of a Kustomization or ResourceSet in a namespace.
func DecodeBuildSpec(object []byte, namespace string) (s BuildSpec) {
	spec := specOf(object)
	into := map[string]any{
		"path": &s.Path, "sourceRef": &s.SourceRef, "commonMetadata": &s.CommonMetadata, "postBuild": &s.PostBuild,
		"targetNamespace": &s.TargetNamespace, "namePrefix": &s.NamePrefix, "nameSuffix": &s.NameSuffix, "patches": &s.Patches,
		"components": &s.Components, "ignoreMissingComponents": &s.IgnoreMissingComponents, "kubeConfig": new(meta.KubeConfigReference),
	}
	for _, m := range spec {
		if into[m.name] == nil {
			continue
		}
		// A variable can stand for a value of any type.
		if fault := DecodeField("/spec/"+m.name, m.value, into[m.name]); fault != nil && !graph.Unresolved(field.At(object, fault.Field).Str) {
			s.Fault = cmp.Or(s.Fault, fault)
		}
	}
	refs := func(name string) (refs []graph.Ref) {
		var list []reference
		_ = unmarshal(spec.get(name), &list) // Decode reports it.
		for _, r := range list {
			refs = append(refs, graph.Ref{Kind: r.Kind, ID: r.id(namespace)})
		}
		return refs
	}
	s.SourceRef.Namespace, s.KubeConfig = cmp.Or(s.SourceRef.Namespace, namespace), kubeConfigIn(spec, namespace)
	s.Wait, s.Steps, s.DependsOn, s.HealthChecks = string(spec.get("wait")) == "true", len(firstItems(spec.get("steps"), len(object))), refs("dependsOn"), refs("healthChecks")
	return s
}

func specOf(object []byte) scalars { return members(members(object).get("spec")) }

// FilesSpec is the part of a source's spec that decides which files its artifact has.
type FilesSpec struct {
	Ignore            string   `json:"ignore"`
	SparseCheckout    []string `json:"sparseCheckout"`
	RecurseSubmodules bool     `json:"recurseSubmodules"`
	LayerSelector     struct {
		Operation string `json:"operation"`
	} `json:"layerSelector"`
	Include []struct {
		Repository SourceRef `json:"repository"`
		FromPath   string    `json:"fromPath"`
		ToPath     string    `json:"toPath"`
	} `json:"include"`
}

// GeneratorSpec is the spec of an ArtifactGenerator.
type GeneratorSpec struct {
	Sources []struct {
		Alias string `json:"alias"`
		SourceRef
	} `json:"sources"`
	PathPattern string `json:"pathPattern"`
	Artifacts   []struct {
		Name string `json:"name"`
		Copy []struct {
			From     string   `json:"from"`
			To       string   `json:"to"`
			Strategy string   `json:"strategy"`
			Exclude  []string `json:"exclude"`
		} `json:"copy"`
	} `json:"artifacts"`
}

// DecodeSpec reads an object's spec as far as its fields have the right types, and reports whether all have.
func DecodeSpec[Spec FilesSpec | GeneratorSpec](object []byte) (Spec, bool) {
	var o struct {
		Spec Spec `json:"spec"`
	}
	err := unmarshal(object, &o)
	return o.Spec, err == nil
}

// Source takes "@alias/path" apart, for a generator in a namespace.
func (g GeneratorSpec) Source(from, namespace string) (_ SourceRef, path string) {
	alias, path, _ := strings.Cut(strings.TrimPrefix(from, "@"), "/")
	for _, s := range g.Sources {
		if s.Alias == alias {
			s.Namespace = cmp.Or(s.Namespace, namespace)
			return s.SourceRef, path
		}
	}
	return SourceRef{string(KindGitRepository), namespace, alias}, path
}
