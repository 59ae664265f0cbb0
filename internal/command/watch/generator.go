package watch

import (
	"cmp"

	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// generator is an ArtifactGenerator. Its artifacts are named after their content, and not after a commit.
type generator struct{ *swapi.ArtifactGenerator }

func (g generator) Ref() graph.Ref { return ref(flux.KindArtifactGenerator, g.Namespace, g.Name) }

// inputs returns the sources from which an ExternalArtifact is generated, and whether it was made
// from them as they are now. There are none if any of that cannot be read.
func (j *Judge) inputs(o *source) (inputs []*source, current bool) {
	from := o.Spec.SourceRef
	if o.kind != flux.KindExternalArtifact || graph.Kind(from.Kind) != flux.KindArtifactGenerator {
		return nil, false
	}
	g, ok := get[generator](j, ref(flux.KindArtifactGenerator, cmp.Or(from.Namespace, o.Namespace), from.Name))
	if !ok {
		return nil, false
	}
	observed := map[string]swapi.ObservedSource{}
	for _, s := range g.Spec.Sources {
		input, ok := get[*source](j, ref(graph.Kind(s.Kind), cmp.Or(s.Namespace, g.Namespace), s.Name))
		if !ok {
			return nil, false
		}
		a := input.Status.Artifact
		inputs, observed[s.Alias] = append(inputs, input), swapi.ObservedSource{Digest: a.Digest, Revision: a.Revision, URL: a.URL}
	}
	return inputs, swapi.HashObservedSources(observed) == g.Status.ObservedSourcesDigest
}

// opaque reports whether nothing tells which commit a Kustomization's files come from.
func (j *Judge) opaque(k kustomization) bool {
	o, ok := get[*source](j, k.source())
	if !ok || o.kind != flux.KindExternalArtifact {
		return false
	}
	inputs, _ := j.inputs(o)
	name, digest := splitRevision(o.Status.Artifact.Revision)
	byContent := digest != "" && digest == o.Status.Artifact.Digest || name == "latest"
	return inputs == nil && byContent && o.Status.Artifact.Metadata[originRevision] == ""
}
