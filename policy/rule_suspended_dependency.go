package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

var suspendedDependencyRule = &Rule{
	ID:      "suspended-dependency",
	Summary: "a dependency that is suspended",
	Explanation: "The dependency is suspended, so its dependents either go ahead against its old deployment or wait. " +
		"Resume it.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	check: func(in input) []Finding {
		var findings []Finding
		in.eachDependency(func(d graph.Edge, target *graph.Release) {
			if target != nil && target.Suspended {
				findings = append(findings, in.finding(d.Field+"/name",
					fmt.Sprintf("%s depends on %s, which is suspended%s", in.release.ID, d.ID, running(target)),
					fmt.Sprintf("resume %s", d.ID), d.ID).Because(Place{Object: target.Ref(), Field: "/spec/suspend"}))
			}
		})
		return findings
	},
	reach: directDependents,
}
