package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

var unknownVersionRule = &Rule{
	ID:      "unknown-version",
	Summary: "a range on a dependency whose version cannot be told before it is deployed",
	Explanation: "The dependency declares no version, so the range cannot be checked yet. Declare one, or leave it to the " +
		"gate, which checks the deployed version.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	readsVersions: true,
	check:         unknownVersions, reach: directDependents,
}

func sourceUnread(st *state, r *graph.Release) bool {
	return r.ChartRef != nil && st.unread(r.ChartRef.ID) && st.Graph.Get(*r.ChartRef) == nil
}

func unknownVersions(in input) []Finding {
	var findings []Finding
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		var reason string
		if target := in.Graph.Release(d.on); target == nil && in.unread(d.on) || target != nil && sourceUnread(in.state, target) {
			reason = "it is declared in a namespace that was not read"
		} else if target != nil && !in.Graph.Version(target).Known() && !fetched(target) {
			reason = in.Graph.Version(target).Reason()
			if target.ChartRef != nil && in.conceals(in.release, *target.ChartRef) {
				reason = "its source is absent or declares none"
			}
			reason += running(target)
		} else if target == nil && in.external(in.release, d.on) {
			reason = "it comes from outside these manifests"
		}
		if reason != "" && !d.set.Empty() {
			findings = append(findings, in.finding(d.field,
				fmt.Sprintf("%s needs %s %s, whose version is unknown: %s", d.from, d.on, d, reason),
				"declare a version for it, or leave it to the gate, which checks the deployed one", d.on).Because(versionPlaces(in.Graph.Release(d.on))...))
		}
	}
	for _, defect := range in.release.Defects {
		if defect.Kind == graph.UnresolvedConstraint && !in.final() {
			f := defectFinding(in, defect)
			f.Fix = "give the variable's value with --var"
			findings = append(findings, f)
		}
	}
	return findings
}
