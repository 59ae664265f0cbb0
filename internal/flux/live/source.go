package live

import (
	"cmp"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Source is a stored source of any kind.
type Source struct {
	graph.ID
	State
	Kind      graph.Kind
	Labels    map[string]string
	Suspended bool
	// Version is the chart version that it asks for, and Asks what an OCIRepository does.
	Version graph.Declared
	Asks    sourcev1.OCIRepositoryRef
	// From is a HelmChart's source, or what makes an ExternalArtifact. BuiltFrom is the revision of it that was used.
	From      graph.Ref
	BuiltFrom string
	Artifact  meta.Artifact

	url string
}

func decodeSource(kind graph.Kind, raw []byte) (*Source, error) {
	var stored struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			URL       string                             `json:"url"`
			Suspend   bool                               `json:"suspend"`
			SourceRef meta.NamespacedObjectKindReference `json:"sourceRef"`
			Ref       sourcev1.OCIRepositoryRef          `json:"ref"`
		} `json:"spec"`
		Status sourcev1.HelmChartStatus `json:"status"` // It has all that is needed of the other kinds'.
	}
	o, err := decodeBoth(kind, raw, &stored)
	if err != nil {
		return nil, err
	}
	spec, status := stored.Spec, stored.Status
	s := &Source{
		ID: o.Ref.ID, Kind: kind, Labels: stored.Labels, Suspended: spec.Suspend, Asks: spec.Ref, url: spec.URL,
		State:     stateOf(stored.ObjectMeta, status.ObservedGeneration, status.Conditions, status.ReconcileRequestStatus),
		From:      refTo(spec.SourceRef.Kind, spec.SourceRef.Namespace, spec.SourceRef.Name, stored.Namespace),
		BuiltFrom: status.ObservedSourceArtifactRevision, Artifact: *cmp.Or(status.Artifact, &meta.Artifact{}),
	}
	if kind == flux.KindExternalArtifact { // No controller reconciles it.
		s.Observed, s.Requested = true, false
	}
	if node, ok := o.Node.(*graph.Source); ok && kind != graph.KindHelmRepository {
		s.Version = node.Version
	}
	return s, nil
}

// Ref implements Object.
func (s *Source) Ref() graph.Ref { return graph.Ref{Kind: s.Kind, ID: s.ID} }

// Silent reports whether it has never reported, as after a restore.
func (s *Source) Silent() bool { return len(s.conditions) == 0 && s.Artifact.Revision == "" }

// Fetched reports whether the artifact fits the spec. The generations do not tell: a suspended
// source observes a new one and fetches nothing.
func (s *Source) Fetched() bool {
	name, digest := SplitRevision(s.Artifact.Revision)
	switch {
	case s.Artifact.Revision == "":
		return false
	case s.Kind == graph.KindOCIRepository && s.Asks.Digest != "":
		return digest == s.Asks.Digest
	case s.Kind == graph.KindOCIRepository && s.Asks.SemVer == "" && s.Asks.Tag != "":
		return name == s.Asks.Tag
	}
	return !s.Version.Known() || Admits(s.Version.Set(), name)
}

// Origin returns the commit that the artifact says it was made from, as "flux push artifact" records it, or "".
func (s *Source) Origin() string { return s.Artifact.Metadata["org.opencontainers.image.revision"] }

// Repository returns "owner/name" of the repository that its files come from, which is the same over SSH and HTTPS, or "".
func (s *Source) Repository() string {
	url := strings.ToLower(cmp.Or(s.Artifact.Metadata["org.opencontainers.image.source"], s.url))
	parts := strings.FieldsFunc(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"), func(r rune) bool { return r == '/' || r == ':' })
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// Generator is a stored ArtifactGenerator. Its artifacts are named after their content, and not after a commit.
type Generator struct{ whole swapi.ArtifactGenerator }

// Ref implements Object.
func (g *Generator) Ref() graph.Ref {
	return refTo(string(flux.KindArtifactGenerator), g.whole.Namespace, g.whole.Name, "")
}

// Inputs returns its sources, and whether it has run on them as they are now. There are none if get returns nil for one.
func (g *Generator) Inputs(get func(graph.Ref) *Source) (inputs []*Source, current bool) {
	observed := map[string]swapi.ObservedSource{}
	for _, s := range g.whole.Spec.Sources {
		input := get(refTo(s.Kind, s.Namespace, s.Name, g.whole.Namespace))
		if input == nil {
			return nil, false
		}
		a := input.Artifact
		inputs, observed[s.Alias] = append(inputs, input), swapi.ObservedSource{Digest: a.Digest, Revision: a.Revision, URL: a.URL}
	}
	return inputs, swapi.HashObservedSources(observed) == g.whole.Status.ObservedSourcesDigest
}
