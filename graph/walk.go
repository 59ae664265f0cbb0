package graph

import (
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// Upstream returns the releases that any of ids needs, directly or not,
// sorted. It includes those that are named but absent, and one of ids only if
// it is reached.
func (g *Graph) Upstream(ids ...ID) []ID { return closure(ids, g.needs) }

// Downstream returns the releases that need any of ids, directly or not,
// sorted. It includes one of ids only if it is reached.
func (g *Graph) Downstream(ids ...ID) []ID {
	return closure(ids, func(id ID) []ID {
		var dependents []ID
		for _, r := range g.Dependents(id) {
			dependents = append(dependents, r.ID)
		}
		return dependents
	})
}

func (g *Graph) needs(id ID) []ID {
	if r := g.Release(id); r != nil {
		return r.Needs()
	}
	return nil
}

func closure(starts []ID, next func(ID) []ID) []ID {
	return slices.SortedFunc(slices.Values(digraph.Reachable(starts, next)), ID.Compare)
}

// BootstrapNeeds returns what the Kustomizations that apply themselves wait for, directly or
// not, before they apply anything. If they apply that too, it must first come from elsewhere.
func (g *Graph) BootstrapNeeds() []Ref {
	var roots []Ref
	for _, k := range g.Kustomizations() {
		if slices.Contains(k.Applies, k.Ref()) {
			roots = append(roots, k.Ref())
		}
	}
	return digraph.Reachable(roots, func(ref Ref) (needs []Ref) {
		if k, ok := g.Get(ref).(*Kustomization); ok {
			for e := range k.Edges() {
				if e.Reason != HealthCheck {
					needs = append(needs, e.Ref)
				}
			}
		}
		return needs
	})
}
