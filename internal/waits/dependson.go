package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// Added returns, sorted, the targets through which the entries of now can close a cycle that blocks, and those of before cannot.
func Added(before, now []graph.Edge) (added []graph.ID) {
	if len(now) == 0 {
		return nil
	}
	waited := map[graph.ID]bool{}
	for _, d := range before {
		waited[d.ID] = waited[d.ID] || d.BlocksInCycle()
	}
	for _, d := range now {
		if !waited[d.ID] && d.BlocksInCycle() {
			added, waited[d.ID] = append(added, d.ID), true
		}
	}
	slices.SortFunc(added, graph.ID.Compare)
	return added
}

// KustomizationCycle returns a shortest dependsOn cycle that leads from start to one of first, and back
// through entries that follow accepts. It begins with start, and is nil if there is none.
func KustomizationCycle(g *graph.Graph, start graph.ID, first []graph.ID, follow func(*graph.Kustomization, graph.Edge) bool) []graph.ID {
	return digraph.ShortestCycle(start, first, func(id graph.ID) (next []graph.ID) {
		if k := g.Kustomization(id); k != nil {
			for _, d := range k.Dependencies {
				if follow(k, d) {
					next = append(next, d.ID)
				}
			}
		}
		return next
	})
}
