package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Follows returns a test of whether an object may have to wait, before it tries to apply
// anything, until another has. The test holds until the next use of w.
func (w *Waits) Follows(later graph.Ref) func(earlier graph.Ref) bool {
	i, known := w.numbers[later]
	if known {
		start := w.objects[i].stored + 1
		w.walk([]int32{start}, func(from int32, e edge) int32 {
			if from == start && e.isForDefinition() {
				return nowhere
			}
			return w.target(e)
		}, func(int32) bool { return true })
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
	applied := Milestone{Ref: later, Stage: Applied}
	return !w.walk([]int32{w.of(earlier).ready}, w.everyEdge, func(n int32) bool { return w.milestone(n) != applied })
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
					added[r.ID] = append(added[r.ID], After{p.By.ID, []graph.Ref{{Kind: KindAPI, ID: graph.ID{Name: use.Group}}}})
				}
			}
		}
	}
	return added
}
