package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

func invalidFieldRule() rule {
	return rule{
		Rule: Rule{
			ID:      "invalid-field",
			Summary: "a dependsOn under the wrong key or of the wrong shape, or another field of the wrong type",
			Explanation: "The API server refuses most of these, so check is where they are met. A dependsOn that slipped under " +
				"spec.values is stored, and orders nothing: that is a warning, since a chart may have such a value.",
			// Never a denial: to this build, a field of a newer Flux can look the same.
			Direct: Warn, Batch: Warn, Severity: Error,
		},
		check: func(in input) []Finding {
			var findings []Finding
			hidden := in.hiddenFrom(in.release)
			forgotten := func(id graph.ID) bool {
				return !hidden(id) && in.Graph.Release(id) != nil && !in.release.DependsOn(id)
			}
			for _, d := range in.release.Defects {
				inValues := d.Kind == graph.DependsOnInValues
				if d.Kind == graph.BadField || inValues && slices.ContainsFunc(d.Names, forgotten) {
					f := in.defectFinding(d)
					f.advisory = inValues
					findings = append(findings, f)
				}
			}
			return findings
		},
	}
}
