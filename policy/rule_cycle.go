package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Cycle is the ID of the one rule that admission also holds against writes in flight.
const Cycle = "cycle"

// longestCycleShown keeps a message within what an Event or a denial can carry.
const longestCycleShown = 100

func cycleRule() rule {
	return rule{
		Rule: Rule{
			ID:      Cycle,
			Summary: "a dependency cycle, self-dependency included",
			Explanation: "Each release of a cycle waits for the next to be Ready, so Flux installs and upgrades none of them, " +
				"and reports only that a dependency is not ready. Remove one of the dependencies. " +
				"To reverse one, remove it in one commit and add the opposite in the next.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		check: cyclesFromRelease, checkWrite: cyclesClosedByWrite, holds: cycleHolds,
	}
}

func cyclesFromRelease(in input) []Finding {
	if in.cycles == nil {
		in.cycles = map[graph.ID][]graph.Cycle{}
		for _, c := range in.Graph.Cycles() {
			in.cycles[c.Path[0]] = append(in.cycles[c.Path[0]], c)
		}
	}
	var findings []Finding
	for _, c := range in.cycles[in.release.ID] {
		findings = append(findings, in.cycleFinding(c))
	}
	return findings
}

// cyclesClosedByWrite looks only at new edges, for no other write can close a cycle.
func cyclesClosedByWrite(in input) []Finding {
	var findings []Finding
	previous := in.previous()
	for _, id := range in.release.Needs() {
		// cross-namespace refuses such an edge anyway, and a cycle would show that its target exists.
		if previous.DependsOn(id) || in.refusedAcrossNamespaces(id) {
			continue
		}
		if c, found := in.Graph.CycleThrough(in.release.ID, id); found {
			findings = append(findings, in.cycleFinding(c))
		}
	}
	return findings
}

func (in input) cycleFinding(c graph.Cycle) Finding {
	first := in.Graph.Release(c.Path[0])
	next := c.Path[1%len(c.Path)]
	f := Finding{
		Object:  first.Ref(),
		Related: c.Path[1:],
		Field:   entryField(first, next),
		Message: "dependency cycle: " + in.path(append(slices.Clone(c.Path), first.ID), longestCycleShown),
		Fix:     "remove one of these dependencies",
		parties: c.Path,
	}
	if len(c.Path) == 1 {
		f.Message += " (it depends on itself)"
		f.Fix = "remove the entry, or give the namespace of the release that is meant"
	}
	if c.Knot > 0 {
		f.Message += fmt.Sprintf(" (%d releases are tangled here, and not every cycle is listed)", c.Knot)
	}
	return f
}

// entryField points at r's first entry for a release, which it must depend on.
func entryField(r *graph.Release, on graph.ID) string {
	return r.Dependencies[slices.IndexFunc(r.Dependencies, func(d graph.Dependency) bool { return d.ID == on })].Field
}

func cycleHolds(other *run, f Finding) bool {
	for i, id := range f.parties {
		if !other.Graph.Release(id).DependsOn(f.parties[(i+1)%len(f.parties)]) {
			return false
		}
	}
	return true
}
