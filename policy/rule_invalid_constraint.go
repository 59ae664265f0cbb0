package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

var invalidConstraintRule = &Rule{
	ID:      "invalid-constraint",
	Summary: "a versioned dependency that does not parse or has an unknown key, or too many dependencies",
	Explanation: "A versioned dependency cannot be read, or there are too many. Each entry takes name, version and, " +
		"optionally, namespace. Quote the range.",
	Direct: Deny, Batch: Deny, Severity: Error,
	check: func(in input) []Finding {
		var findings []Finding
		for _, d := range in.release.Defects {
			if d.Kind == graph.BadConstraint || d.Kind == graph.UnresolvedConstraint && in.final() {
				findings = append(findings, defectFinding(in, d))
			}
		}
		return findings
	},
}

func defectFinding(in input, d graph.Defect) Finding {
	return in.finding(d.Field, fmt.Sprintf("%s: %s %s", in.release.ID, field.Path(d.Field), d.Cause), d.Fix, d.Names...)
}
