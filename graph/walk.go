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

// Path returns a shortest chain of dependencies from one release to another,
// both included, or nil. Of several, it is the first by ID.
func (g *Graph) Path(from, to ID) []ID { return digraph.ShortestPath(from, to, g.needs) }

func (g *Graph) needs(id ID) []ID {
	if r := g.Release(id); r != nil {
		return r.Needs()
	}
	return nil
}

func closure(start []ID, next func(ID) []ID) []ID {
	var reached []ID
	seen := map[ID]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		for _, id := range next(queue[0]) {
			if !seen[id] {
				seen[id] = true
				reached = append(reached, id)
				queue = append(queue, id)
			}
		}
	}
	slices.SortFunc(reached, ID.Compare)
	return reached
}
