package flux

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// chartSpec is the spec of a HelmChart or an OCIRepository, either of which a
// release can also contain as a template.
type chartSpec struct {
	Version   string    `json:"version"`
	SourceRef reference `json:"sourceRef"`
	Ref       struct {
		Digest string `json:"digest"`
		SemVer string `json:"semver"`
		Tag    string `json:"tag"`
	} `json:"ref"`
}

func (s chartSpec) version(kind graph.Kind) graph.Declared {
	switch {
	case kind == graph.KindOCIRepository && s.Ref.Digest != "":
		return graph.DeclareDigest(s.Ref.Tag)
	case kind == graph.KindOCIRepository && s.Ref.SemVer != "":
		return graph.DeclareRange(s.Ref.SemVer)
	case kind == graph.KindOCIRepository:
		return graph.DeclareTag(cmp.Or(s.Ref.Tag, "latest"))
	case kind != graph.KindHelmChart:
		return fromUnversionedSource(kind)
	case s.SourceRef.Kind == KindHelmRepository || s.SourceRef.Kind == "":
		return graph.DeclareRange(s.Version)
	}
	// Flux ignores the version of a chart from Git or a bucket.
	return fromUnversionedSource(s.SourceRef.Kind)
}

func fromUnversionedSource(kind graph.Kind) graph.Declared {
	return graph.DeclareUnknown(fmt.Sprintf("its chart comes from a source of kind %.63s, which declares none", kind))
}

// keptSourceBytes is how much custom rules see of a repository's spec.
const keptSourceBytes = 4 << 10

func decodeSource(o *Object, doc *document) error {
	source := &graph.Source{Node: graph.Node{ID: o.Ref.ID}, Kind: o.Ref.Kind, Allow: waivers(doc.metadata.Annotations)}
	o.Node = source
	if o.Ref.Kind != graph.KindHelmChart {
		source.Spec = bytes.Clone(cutJSON(doc.spec, keptSourceBytes, maxCutDepth))
	}
	if o.Ref.Kind != graph.KindHelmRepository {
		source.Chart = ChartName(doc.spec)
	}
	var spec chartSpec
	if fault := DecodeField("/spec", doc.spec, &spec); fault != nil {
		source.Version = graph.DeclareUnknown(fmt.Sprintf("its %s could not be read", o.Ref))
		return fault
	}
	if source.Version = spec.version(o.Ref.Kind); source.Chart == "" {
		source.ChartPath = ownName(field.At(doc.spec, "/chart").Str)
	}
	spec.SourceRef.Namespace = "" // A HelmChart's source is in its own namespace.
	addReference(&source.References, spec.SourceRef, source.Namespace, graph.TakesChart, "/spec/sourceRef")
	return nil
}
