package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// KindAPI is the kind of what a Kustomization waits for while an API is absent. Its name is Kind.group.
const KindAPI graph.Kind = "CustomResourceDefinition of"

// addAPIs makes a Kustomization wait for the APIs of its objects, since one object
// that fails its dry run keeps it from applying any. Whichever provider comes first will do.
func (w *Waits) addAPIs(g *graph.Graph, objects []graph.Object) {
	var providers Providers
	for _, o := range objects {
		k, ok := o.(*graph.Kustomization)
		if !ok || k.APIs == nil || k.APIs.Live {
			continue
		}
		if providers.byGroup == nil {
			providers = ProvidersOf(g)
		}
		seen := map[graph.API]bool{}
		for _, use := range k.APIs.Uses {
			if seen[use.API] {
				continue
			}
			seen[use.API] = true
			awaited := providers.Awaited(k.Ref(), "", use)
			if len(awaited) == 0 {
				continue
			}
			api := w.of(graph.Ref{Kind: KindAPI, ID: graph.ID{Name: use.Kind + "." + use.Group}}).stored
			for _, by := range awaited {
				if e := (edge{to: w.of(by).stored + 1, reason: graph.AppliedBy}); !slices.Contains(w.nodes[api].edges, e) {
					w.add(api, e)
				}
			}
			w.add(w.of(k.Ref()).stored+1, edge{field: "/spec/path", to: api, reason: graph.UsesAPI})
		}
	}
}

// Follows returns a test of whether an object may have to wait, before it applies
// anything, until another has. The test holds until the next use of w.
func (w *Waits) Follows(later graph.Ref) func(earlier graph.Ref) bool {
	i, known := w.numbers[later]
	if known {
		w.walk(w.objects[i].stored+1, w.everyEdge, func(int32) bool { return true })
	}
	return func(earlier graph.Ref) bool {
		j, alsoKnown := w.numbers[earlier]
		return known && alsoKnown && w.search.round[w.objects[j].stored+1] == w.search.rounds
	}
}

// Suppose adds an entry of dependsOn between two objects of the graph.
func (w *Waits) Suppose(later, earlier graph.Ref) {
	w.add(w.of(later).stored+1, edge{to: w.of(earlier).ready, reason: graph.DependsOn})
}

// WouldLoop reports whether such an entry may leave the two waiting for each other.
func (w *Waits) WouldLoop(later, earlier graph.Ref) bool {
	applied := w.of(later).stored + 1
	return !w.walk(w.of(earlier).ready, w.everyEdge, func(n int32) bool { return n != applied })
}

// OrderByInventories puts each stored release after those whose CRDs its inventory uses, unless that
// would close a loop, and returns what it has added. Flux knows nothing of this order, so it is for Waves alone.
func (w *Waits) OrderByInventories(g *graph.Graph) map[graph.ID][]After {
	providers, added := ProvidersOf(g), map[graph.ID][]After{}
	for _, r := range g.Releases() {
		if r.APIs == nil || !r.APIs.Live {
			continue
		}
		for _, use := range r.APIs.Uses {
			for _, p := range providers.OfKind(r.APIs.Cluster, use.API) {
				known := slices.ContainsFunc(added[r.ID], func(a After) bool { return a.ID == p.By.ID })
				if p.By.Kind == graph.KindRelease && !known && !provides(r.APIs, use.Group) && !w.WouldLoop(r.Ref(), p.By) {
					w.Suppose(r.Ref(), p.By)
					added[r.ID] = append(added[r.ID], After{p.By.ID, []graph.Ref{{KindAPI, graph.ID{Name: use.Group}}}})
				}
			}
		}
	}
	return added
}
