package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Cycle is the ID of the rule against dependency cycles.
const Cycle = "cycle"

// maxCycleShown keeps a message within what an Event or a denial can carry.
const maxCycleShown = 100

// Each cycle that a write closes takes a walk, and one is enough to refuse it.
const maxCyclesOfAWrite, largeWalk = 20, 200

var cycleRule = &Rule{
	ID:      Cycle,
	Summary: "a dependency cycle, self-dependency included",
	Explanation: "The releases depend on each other in a loop, so Flux installs and upgrades none of them. Remove one of " +
		"the dependencies.",
	Direct: Deny, Batch: Deny, Severity: Error,
	checkCluster: cycles, checkWrite: cyclesClosedByWrite, holds: cycleHolds,
}

// cycles reports each cycle on its first release.
func cycles(st *state) (findings []Finding) {
	all := st.Graph.Cycles()
	if slices.ContainsFunc(all, func(c graph.Cycle) bool { return !blocks(st.Graph, c.Path) }) {
		// Cycles returns only a sample of many, and those that only warn must not push out those that block.
		all = slices.DeleteFunc(all, func(c graph.Cycle) bool { return blocks(st.Graph, c.Path) })
		all = append(all, withoutLaxEntries(st.Graph, st.Graph.Releases()).Cycles()...)
	}
	for _, c := range all {
		findings = append(findings, cycleFinding(inputFor(st, st.Graph.Release(c.Path[0]), RuleConfig{}), c))
	}
	return findings
}

// everyStep reports whether each release of a cycle has an entry for the next that passes a test.
func everyStep(g *graph.Graph, cycle []graph.ID, test func(graph.Edge) bool) bool {
	for i, id := range cycle {
		next := cycle[(i+1)%len(cycle)]
		if !slices.ContainsFunc(g.Dependencies(releaseRef(id)), func(d graph.Edge) bool { return d.ID == next && test(d) }) {
			return false
		}
	}
	return true
}

// blocks reports whether each release of a cycle waits for the next to be Ready.
func blocks(g *graph.Graph, cycle []graph.ID) bool {
	return everyStep(g, cycle, graph.Edge.WaitsForReady)
}

// waitsWithoutFeatureGate is WaitsForReady in a cluster without AdditiveCELDependencyCheck.
func waitsWithoutFeatureGate(d graph.Edge) bool {
	d.Additive = false
	return d.WaitsForReady()
}

// withoutLaxEntries returns a fork in which some releases have only the entries that wait for Ready.
func withoutLaxEntries(g *graph.Graph, releases []*graph.Release) *graph.Graph {
	g = g.Fork()
	lax := func(d graph.Edge) bool { return !d.WaitsForReady() }
	for _, r := range releases {
		if r != nil && slices.ContainsFunc(r.Dependencies, lax) {
			g.Put(&graph.Release{Node: graph.Node{ID: r.ID, Dependencies: slices.DeleteFunc(slices.Clone(r.Dependencies), lax)}})
		}
	}
	return g
}

// cyclesClosedByWrite looks only at edges that are new or newly wait for Ready, for no other write can close a cycle.
func cyclesClosedByWrite(in input) []Finding {
	previous, forbidden := in.previous(), forbiddenTo(in.state, in.release)
	// cross-namespace refuses such an edge anyway, and a cycle would show that its target exists.
	added := slices.DeleteFunc(in.release.Needs(), func(id graph.ID) bool {
		return previous.WaitsFor(id) || previous.DependsOn(id) && !in.release.WaitsFor(id) || forbidden(id)
	})
	findings := cyclesThrough(in, in.Graph, added)
	if len(findings) == 0 || slices.ContainsFunc(findings, func(f Finding) bool { return !f.Advisory }) {
		return findings
	}
	// A longer cycle may block where the shortest do not.
	upstream := []*graph.Release{in.release}
	for _, id := range in.Graph.Upstream(in.release.ID) {
		upstream = append(upstream, in.Graph.Release(id))
	}
	strict := withoutLaxEntries(in.Graph, upstream)
	added = slices.DeleteFunc(added, func(id graph.ID) bool { return !strict.Release(in.release.ID).DependsOn(id) })
	return append(findings, cyclesThrough(in, strict, added)...)
}

// cyclesThrough reports a shortest cycle of g for some of the release's edges.
func cyclesThrough(in input, g *graph.Graph, added []graph.ID) []Finding {
	maxShown := maxCyclesOfAWrite
	if len(added) > 1 { // One walk tells which of them are worth a walk of their own.
		upstream := g.Upstream(added...)
		if !slices.Contains(added, in.release.ID) && !slices.Contains(upstream, in.release.ID) {
			return nil
		}
		downstream := g.Downstream(in.release.ID)
		added = slices.DeleteFunc(slices.Clone(added), func(id graph.ID) bool {
			_, closes := slices.BinarySearchFunc(downstream, id, graph.ID.Compare)
			return !closes
		})
		if len(upstream) > largeWalk {
			maxShown = 1
		}
	}
	var findings []Finding
	for _, id := range added[:min(len(added), maxShown)] {
		if c, found := g.CycleThrough(in.release.ID, id); found {
			findings = append(findings, cycleFinding(in, c))
		}
	}
	return findings
}

func cycleFinding(in input, c graph.Cycle) Finding {
	first := in.Graph.Release(c.Path[0])
	entry, _ := entryFor(first.Dependencies, c.Path[1%len(c.Path)])
	f := Finding{
		Object:  first.Ref(),
		Related: c.Path[1:],
		Field:   entry.Field,
		Message: "dependency cycle: " + in.path(in.release, append(slices.Clone(c.Path), first.ID), maxCycleShown),
		Fix:     "remove one of these dependencies",
		Causes:  edgePlaces(in.state, append(slices.Clone(c.Path), first.ID)),
		Parties: c.Path,
	}
	if len(c.Path) == 1 {
		f.Message += " (it depends on itself)"
		f.Fix = "remove the entry, or give the namespace of the release that is meant"
	}
	if f.Advisory = !blocks(in.Graph, c.Path); f.Advisory {
		f.Message += " (a readyExpr in it reads no dep.status, so Flux may go on)"
	} else if !everyStep(in.Graph, c.Path, waitsWithoutFeatureGate) {
		// The webhook does not know the feature gates, and apply-order must judge a write as it would.
		f.Message, f.Advisory = f.Message+" (under AdditiveCELDependencyCheck, a readyExpr adds to the wait for Ready)", in.write != nil
	}
	if c.Knot > 0 {
		f.Message += fmt.Sprintf(" (%d releases are tangled here, and not every cycle is listed)", c.Knot)
	}
	return f
}

func cycleHolds(other *state, f Finding) bool {
	return everyStep(other.Graph, f.Parties, func(d graph.Edge) bool { return f.Advisory || d.WaitsForReady() })
}
