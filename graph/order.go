package graph

import (
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// Waves returns the install order: each release is in the first wave after
// all of its dependencies. Absent dependencies do not count, and the members
// of a cycle share a wave.
func (g *Graph) Waves() [][]ID {
	var waves [][]ID
	waveOf := map[ID]int{}
	for _, component := range g.components() {
		wave := 0
		for _, id := range component {
			for _, d := range g.Release(id).Dependencies {
				if before, placed := waveOf[d.ID]; placed {
					wave = max(wave, before+1)
				}
			}
		}
		for _, id := range component {
			waveOf[id] = wave
		}
		if wave == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave] = append(waves[wave], component...)
	}
	for _, wave := range waves {
		slices.SortFunc(wave, ID.Compare)
	}
	return waves
}

// components returns the strongly connected components, each sorted, with
// dependencies before their dependents.
func (g *Graph) components() [][]ID {
	releases := g.Releases()
	ids := make([]ID, len(releases))
	for i, r := range releases {
		ids[i] = r.ID
	}
	components := digraph.Components(ids, g.needs)
	for _, component := range components {
		slices.SortFunc(component, ID.Compare)
	}
	return components
}
