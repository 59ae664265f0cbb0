package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// maxDeadlocks bounds the loops reported for one knot of objects.
const maxDeadlocks = 10

func deadlockRule() rule {
	return rule{
		Rule: Rule{
			ID:      "deadlock",
			Summary: "a wait loop through Kustomizations: dependsOn, wait, healthChecks, parent and child",
			Explanation: "Each step of the loop waits for the next, so none becomes Ready. A cluster that grew step by step may be " +
				"running all the same, and hang only when it is built anew. Remove one of the waits, or move a release " +
				"into a Kustomization that is applied earlier.",
			Severity: Error,
		},
		checkGraph: deadlocks,
	}
}

func deadlocks(x *run) []Finding {
	var findings []Finding
	waits := newWaitGraph(x.Graph)
	for _, knot := range waits.stuckKnots() {
		shown, before := map[milestone]bool{}, len(findings)
		for _, start := range knot {
			// A loop of releases alone is a cycle, and has no such milestone.
			if start.Kind != graph.KindKustomization || start.stage != ready || shown[start] || len(findings)-before == maxDeadlocks {
				continue
			}
			loop := waits.shortestLoop(start)
			for _, w := range loop {
				shown[w.from] = true
			}
			findings = append(findings, deadlockFinding(loop))
		}
	}
	return findings
}

func deadlockFinding(loop []wait) Finding {
	f := Finding{Object: loop[0].from.Ref, Fix: "remove one of these waits"}
	var steps []string
	for _, w := range loop {
		if w.to.Ref != w.from.Ref && w.to.Ref != f.Object {
			f.Related = append(f.Related, w.to.ID)
		}
		if f.Field == "" && w.from.Ref == f.Object {
			f.Field = w.field
		}
		if w.reason != "" {
			steps = append(steps, fmt.Sprintf("%s %s", w.from.Ref, fmt.Sprintf(w.reason, w.to.Ref)))
		}
	}
	if len(steps) > longestCycleShown {
		steps = append(steps[:longestCycleShown:longestCycleShown], fmt.Sprintf("and %d more steps", len(steps)-longestCycleShown))
	}
	f.Message = fmt.Sprintf("%s can never become Ready, because it waits for itself:\n%s", f.Object, strings.Join(steps, "\n"))
	switch {
	case len(steps) == 1:
		f.Fix = "remove the entry, or give the name and namespace of the Kustomization that is meant"
	case slices.ContainsFunc(loop, func(w wait) bool { return w.from.Kind == graph.KindRelease && w.from.stage == stored }):
		f.Fix += ", or apply the release that is waited for from an earlier Kustomization"
	}
	return f
}
