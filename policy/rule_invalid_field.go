package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

func invalidFieldRule() rule {
	return rule{
		Rule: Rule{
			ID:      "invalid-field",
			Summary: "a field or annotation that is misspelt, misplaced or of the wrong shape, or a chart version that can never resolve",
			Explanation: "A field is misspelt, misplaced or of the wrong shape, so it does not do what its author meant. The API " +
				"server refuses most of these, so it is check that finds them. A dependsOn that slipped under spec.values is " +
				"stored, and orders nothing: that is a warning, since a chart may have such a value.",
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
				// Where the chart is known to contain releases, the annotation is meant for them.
				lost := d.Kind == graph.InCommonMetadata && !slices.ContainsFunc(in.release.Applies, isRelease)
				if d.Kind == graph.BadField || lost || d.Kind == graph.PostRenderersInValues || inValues && slices.ContainsFunc(d.Names, forgotten) {
					f := defectFinding(in, d)
					f.Advisory = d.Kind != graph.BadField && !lost
					findings = append(findings, f)
				}
			}
			return append(findings, unresolvableVersion(in)...)
		},
	}
}

func isRelease(ref graph.Ref) bool { return ref.Kind == graph.KindRelease }

func unresolvableVersion(in input) []Finding {
	declared := in.Graph.Version(in.release)
	if !declared.Unresolvable() {
		return nil
	}
	field, fix := "/spec/chart/spec/version", `write a version or a range, or "*" for the newest`
	if in.release.ChartRef != nil {
		field = "/spec/chartRef"
	}
	if declared.HasStrayDigest() {
		fix = "leave the digest out of it: an OCIRepository takes one in spec.ref.digest"
	}
	f := in.finding(field, fmt.Sprintf("Flux can never find the chart of %s: %s", in.release.ID, declared.Reason()), fix)
	f.Subject = "version"
	return []Finding{f.Because(versionPlaces(in.release)...)}
}
