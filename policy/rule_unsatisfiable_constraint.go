package policy

import "fmt"

var unsatisfiableConstraintRule = &Rule{
	ID:      "unsatisfiable-constraint",
	Summary: "a range, or one release's ranges on one dependency, that no version meets",
	Explanation: "No version can meet the range, or all the ranges on one dependency together, so the release would wait " +
		"forever. Write || between alternatives.",
	Direct: Deny, Batch: Deny, Severity: Error,
	check: func(in input) []Finding {
		var findings []Finding
		for _, d := range demandsOf(in.release.ID, in.release.Dependencies) {
			if d.set.Empty() {
				findings = append(findings, in.finding(d.field,
					fmt.Sprintf("%s needs %s %s, which no version can meet", d.from, d.on, d),
					"correct the bounds, or write || between alternatives", d.on))
			}
		}
		return findings
	},
}
