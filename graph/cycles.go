package graph

import (
	"cmp"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

const (
	// maxCycles bounds the cycles listed for one strongly connected component. Twenty
	// releases that all depend on each other have more than 10^17.
	maxCycles = 20
	// A component with at most this many releases, and at most this many more edges
	// than releases, has few enough cycles to enumerate.
	smallComponent, smallSurplus = 64, 10
)

// Cycle is a dependency cycle.
type Cycle struct {
	// Path starts at the lowest ID. Each release depends on the next, and the
	// last on the first.
	Path []ID
	// Knot is zero when every cycle among these releases is listed. Otherwise
	// it is the number of releases that all reach each other.
	Knot int
}

// Cycles returns the dependency cycles, self-dependencies included. Where
// releases are so tangled that they form more than twenty, it returns a sample.
func (g *Graph) Cycles() []Cycle {
	var cycles []Cycle
	var ids []ID
	for _, r := range g.Releases() {
		if ids = append(ids, r.ID); r.DependsOn(r.ID) {
			cycles = append(cycles, Cycle{Path: []ID{r.ID}})
		}
	}
	for _, component := range digraph.CyclicComponents(ids, g.needs) {
		slices.SortFunc(component, ID.Compare)
		cycles = append(cycles, g.cyclesIn(component)...)
	}
	slices.SortFunc(cycles, func(a, b Cycle) int { return slices.CompareFunc(a.Path, b.Path, ID.Compare) })
	return cycles
}

// CycleThrough returns a shortest cycle that has the edge from one release to
// another, if there is any.
func (g *Graph) CycleThrough(from, to ID) (Cycle, bool) {
	if path := digraph.ShortestCycle(from, []ID{to}, g.needs); path != nil && g.Release(from).DependsOn(to) {
		return newCycle(path), true
	}
	return Cycle{}, false
}

func newCycle(path []ID) Cycle {
	first := slices.Index(path, slices.MinFunc(path, ID.Compare))
	return Cycle{Path: slices.Concat(path[first:], path[:first])}
}

func (g *Graph) cyclesIn(component []ID) []Cycle {
	edges := make(map[ID][]ID, len(component))
	surplus := -len(component)
	for _, id := range component {
		edges[id] = slices.DeleteFunc(g.needs(id), func(to ID) bool {
			_, inside := slices.BinarySearchFunc(component, to, ID.Compare)
			return !inside || to == id
		})
		surplus += len(edges[id])
	}

	var cycles []Cycle
	complete := surplus == 0 // A plain ring.
	if len(component) <= smallComponent && surplus <= smallSurplus {
		for _, path := range digraph.Cycles(component, g.needs) {
			cycles = append(cycles, newCycle(path))
		}
		complete = len(cycles) <= maxCycles
	} else {
		cycles = sampleCycles(component, edges)
	}
	if complete {
		return cycles
	}
	slices.SortFunc(cycles, func(a, b Cycle) int {
		return cmp.Or(len(a.Path)-len(b.Path), slices.CompareFunc(a.Path, b.Path, ID.Compare))
	})
	cycles = cycles[:min(len(cycles), maxCycles)]
	for i := range cycles {
		cycles[i].Knot = len(component)
	}
	return cycles
}

// sampleCycles returns a shortest cycle through each edge that is on none so far.
func sampleCycles(component []ID, edges map[ID][]ID) []Cycle {
	var cycles []Cycle
	shown := map[[2]ID]bool{}
	for _, from := range component {
		for _, to := range edges[from] {
			if shown[[2]ID{from, to}] {
				continue
			}
			path := digraph.ShortestCycle(from, []ID{to}, func(id ID) []ID { return edges[id] })
			for i, id := range path {
				shown[[2]ID{id, path[(i+1)%len(path)]}] = true
			}
			if cycles = append(cycles, newCycle(path)); len(cycles) == maxCycles {
				return cycles
			}
		}
	}
	return cycles
}
