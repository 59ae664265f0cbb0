package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

var requireConstraintRule = &Rule{
	ID:      "require-constraint",
	Summary: "a dependency with no version range",
	Explanation: "A dependency has no version range, so nothing orders its upgrades. Add one with helmlatch fix --rule " +
		"require-constraint.",
	Direct: Off, Batch: Off,
	check: func(in input) []Finding {
		var findings []Finding
		in.eachDependency(func(d graph.Edge, _ *graph.Release) {
			ranged := slices.ContainsFunc(in.release.Dependencies, func(e graph.Edge) bool {
				return e.ID == d.ID && (e.Range != nil || e.RangeOmitted)
			})
			// A range that cannot be read has a finding of its own.
			attempted := slices.ContainsFunc(in.release.Defects, func(defect graph.Defect) bool {
				return (defect.Kind == graph.BadConstraint || defect.Kind == graph.UnresolvedConstraint) && slices.Contains(defect.Names, d.ID)
			})
			if !ranged && !attempted {
				findings = append(findings, in.finding(d.Field+"/name",
					fmt.Sprintf("%s depends on %s with no version range", in.release.ID, d.ID),
					"give it a range in the annotation helmlatch.io/depends-on, as helmlatch fix --rule require-constraint does", d.ID))
			}
		})
		return findings
	},
}
