package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// maxLoops bounds the loops listed for one set of objects that all wait for each other.
const maxLoops = 10

// Loop is a ring of waits: each leads to the object of the next, and the last to that of the first.
type Loop struct {
	// Waits starts at a Kustomization, a ResourceSet, or a release that applies Flux objects or waits for a definition.
	Waits []Wait
	// OnlySorted is true for a cycle of Kustomizations with a readyExpr that reads no status. Its members
	// may become Ready, but Flux cannot sort them: see graph.Edge.BlocksInCycle.
	OnlySorted bool
}

// Loops returns the loops that wait for ever, and then those that are OnlySorted. It
// leaves out those of releases' dependsOn alone, which are Graph.Cycles. A
// suspended object waits for nothing.
func (w *Waits) Loops() []Loop {
	shown := map[int32]bool{}
	loops := w.loops(shown, w.target)
	if !slices.ContainsFunc(w.nodes, func(n node) bool { return slices.ContainsFunc(n.edges, func(e edge) bool { return e.lax }) }) {
		return loops
	}
	// Any other loop through such an entry is one that the entry was written to avoid.
	alongDependsOn := func(e edge) int32 {
		if e.reason != 0 && e.reason != graph.DependsOn {
			return nowhere
		}
		return e.to
	}
	for _, loop := range w.loops(shown, alongDependsOn) {
		if slices.ContainsFunc(loop.Waits, func(w Wait) bool { return w.Reason == graph.NeedsStored }) {
			loops = append(loops, Loop{loop.Waits, true})
		}
	}
	return loops
}

// loops returns a loop through each node that is stuck and not yet shown.
func (w *Waits) loops(shown map[int32]bool, target func(edge) int32) (loops []Loop) {
	read := func(from int32, e edge) int32 {
		if o := w.owner(from); o.suspended && from != o.stored && (e.reason != 0 || o.ref.Kind != graph.KindRelease) {
			return nowhere
		}
		return target(e)
	}
	components := w.stuck(w.levels(read, func(int32) bool { return false }), read)
	components = slices.DeleteFunc(components, func(c []int32) bool { return len(c) == 1 })
	byMilestone := func(a, b int32) int { return w.milestone(a).compare(w.milestone(b)) }
	for _, component := range components {
		slices.SortFunc(component, byMilestone)
	}
	slices.SortFunc(components, func(a, b []int32) int { return byMilestone(a[0], b[0]) })
	for _, component := range components {
		inside, tried := map[int32]bool{}, 0
		for _, n := range component {
			inside[n] = true
		}
		// A loop that has no Ready node of an applier starts where one applies.
		for _, stage := range []Stage{Ready, Applied} {
			for _, start := range component {
				if !w.owner(start).applies && !w.needsDefinition(start) || w.milestone(start).Stage != stage || shown[start] || tried == maxLoops {
					continue
				}
				tried++
				waits := w.shortestLoop(start, inside, shown, read)
				if slices.ContainsFunc(waits, func(w Wait) bool {
					return w.From.Kind != graph.KindRelease || w.Reason != graph.DependsOn && w.Reason != graph.NeedsStored
				}) {
					loops = append(loops, Loop{Waits: waits})
				}
			}
		}
	}
	return loops
}

// stuck returns the strongly connected components of the nodes that are never reached, each after those that it waits for.
func (w *Waits) stuck(levels []int32, read edgeFilter) [][]int32 {
	var nodes []int32
	for n, level := range levels {
		if level == nowhere {
			nodes = append(nodes, int32(n))
		}
	}
	return digraph.Components(nodes, func(n int32) []int32 { return w.targets(n, read) })
}

// targets returns the nodes that a node waits for.
func (w *Waits) targets(n int32, read edgeFilter) (targets []int32) {
	for _, e := range w.nodes[n].edges {
		targets = append(targets, read(n, e))
	}
	return targets
}

// shortestLoop returns the waits that lead from a node of a component back to it, and marks their nodes as shown.
func (w *Waits) shortestLoop(start int32, inside, shown map[int32]bool, read edgeFilter) (waits []Wait) {
	next := func(n int32) []int32 {
		return slices.DeleteFunc(w.targets(n, read), func(to int32) bool { return !inside[to] })
	}
	loop := digraph.ShortestCycle(start, next(start), next)
	for i, n := range loop {
		shown[n] = true
		if e := w.nodes[n].edges[slices.Index(w.targets(n, read), loop[(i+1)%len(loop)])]; e.reason != 0 {
			waits = append(waits, w.wait(n, e))
		}
	}
	return waits
}
