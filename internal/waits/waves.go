package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Waves returns the install order: each release is in the first wave after its
// dependencies and after the releases that it is After. To delete, take the waves
// from the last. Absent releases do not count, and the members of a loop share a wave.
//
// Given some releases, it orders those alone, by way of the others too.
func (w *Waits) Waves(only ...graph.ID) [][]graph.ID {
	counts := make([]bool, len(w.objects))
	for i, o := range w.objects {
		counts[i] = len(only) == 0 && o.exists && o.ref.Kind == graph.KindRelease
	}
	for _, id := range only {
		if i, known := w.numbers[graph.Ref{Kind: graph.KindRelease, ID: id}]; known {
			counts[i] = w.objects[i].exists
		}
	}
	installs := func(n int32) bool { return counts[w.nodes[n].object] && n == w.owner(n).stored+1 }
	read := func(from int32, e edge) int32 {
		if w.owner(from).ref.Kind == graph.KindRelease { // Its own entry orders a release, whatever the readyExpr.
			return w.ordering(from, e, e.to)
		}
		return w.target(e)
	}
	levels := w.levels(read, installs)
	for _, component := range w.stuck(levels, read) {
		w.placeStuck(component, levels, read, installs)
	}
	var waves [][]graph.ID
	for i, o := range w.objects { // Those that exist are sorted.
		if level := int(levels[o.stored+1]); counts[i] {
			waves = append(waves, make([][]graph.ID, max(0, level+1-len(waves)))...)
			waves[level] = append(waves[level], o.ref.ID)
		}
	}
	return slices.DeleteFunc(waves, func(wave []graph.ID) bool { return len(wave) == 0 })
}

// placeStuck gives a component the first level after all that it waits for outside itself.
func (w *Waits) placeStuck(component, levels []int32, read edgeFilter, installs func(int32) bool) {
	level := int32(0)
	for _, n := range component {
		for _, e := range w.nodes[n].edges {
			switch to := read(n, e); {
			case to == nowhere || levels[to] == nowhere:
			case installs(to):
				level = max(level, levels[to]+1)
			default:
				level = max(level, levels[to])
			}
		}
	}
	hasInstall := slices.ContainsFunc(component, installs)
	for _, n := range component {
		if levels[n] = level; hasInstall && !installs(n) {
			levels[n]++
		}
	}
}
