package repo

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo/build"
)

// Applier is a Kustomization or a ResourceSet, with the objects of every kind that it applies to a cluster.
type Applier struct {
	// Ref is zero for what an argument holds itself. Remote is true if it names an object of another cluster.
	graph.Ref
	Remote  bool
	Applies []Applied
	// Steps is the number of a ResourceSet's steps.
	Steps int
	// Partial is true if it may apply more than could be rendered.
	Partial bool
}

// Applied is an object of any kind, under the name that flux.QualifiedKind gives that.
type Applied struct {
	graph.Ref
	// Step counts a ResourceSet's steps from 0.
	Step int
	// Whole returns the JSON of a ConfigMap or a Secret, and may be nil for another kind.
	Whole func() []byte
}

func (f finishing) applied(r build.Resource) Applied {
	a := Applied{
		Ref:  graph.Ref{Kind: flux.QualifiedKind(r.APIVersion, r.Kind), ID: graph.ID{Namespace: r.Namespace, Name: r.Name}},
		Step: f.steps[objectKey{r.Kind, r.Namespace, r.Name}], Whole: r.Whole,
	}
	if flux.Namespaced(r.APIVersion, r.Kind) {
		a.Namespace = cmp.Or(r.Namespace, f.namespace)
	}
	return a
}

func (w *walk) appliersTo(sc *scope) (appliers []Applier) {
	for _, a := range w.state.applied {
		if a.target != sc {
			continue
		}
		// The operator's own objects are not built.
		applier := Applier{Applies: a.batch.all, Partial: !a.batch.whole && a.batch != &w.operator.batch}
		if s := a.by; s != nil {
			applier.Ref, applier.Remote = graph.Ref{Kind: graph.Kind(s.object.Kind), ID: s.object.id()}, s.home != sc
			applier.Steps = int(gjson.GetBytes(s.object.JSON, "spec.steps.#").Int())
		}
		appliers = append(appliers, applier)
	}
	return appliers
}

// implied returns what a cluster has although no manifest need say so: the sources
// that are this repository or that the user named, the Kustomization that applies
// the entry point, and the artifacts of generators.
func (w *walk) implied(sc *scope) (refs []graph.Ref) {
	own := w.seed.source
	if sc.name == "" {
		for _, kind := range []graph.Kind{graph.KindKustomization, flux.KindGitRepository, graph.KindOCIRepository, flux.KindBucket} {
			if kind == graph.KindKustomization || own.Kind == "" || own.Kind == string(kind) {
				refs = append(refs, graph.Ref{Kind: kind, ID: graph.ID{Namespace: own.Namespace, Name: own.Name}})
			}
		}
	}
	for source := range w.sources {
		refs = append(refs, graph.Ref{Kind: graph.Kind(source.Kind), ID: graph.ID{Namespace: source.Namespace, Name: source.Name}})
	}
	for _, o := range sc.generators {
		var g generator
		_ = json.Unmarshal(o.JSON, &g) // What fits is kept.
		for _, captures := range w.captures(sc, g, o.Namespace, 0) {
			for _, a := range g.Spec.Artifacts {
				refs = append(refs, graph.Ref{Kind: flux.KindExternalArtifact, ID: graph.ID{Namespace: o.Namespace, Name: strings.ToLower(captures.Replace(a.Name))}})
			}
		}
	}
	return refs
}
