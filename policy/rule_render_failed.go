package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

var renderFailedRule = &Rule{
	ID:      RenderFailed,
	Summary: "with --charts: a chart that refuses the release's values or the Kubernetes version, or whose objects cannot be installed",
	Explanation: "The chart refuses the values or the Kubernetes version, renders an invalid name or label, or has an " +
		"object of a CRD among its own templates. Correct the values, or choose another version.",
	Severity:     Error,
	check:        func(in input) []Finding { return chartFindings(in, RenderFailed) },
	checkCluster: objectsBesideTheirCRDs,
}

// objectsBesideTheirCRDs finds the releases that Helm cannot install, since it looks up the API of every object before it applies any.
func objectsBesideTheirCRDs(st *state) (findings []Finding) {
	for o := range st.Graph.All() {
		r, ok := o.(*graph.Release)
		if !ok || r.APIs == nil {
			continue
		}
		var kinds, groups []string
		for _, use := range r.APIs.Uses {
			if !use.BesideCRD || use.Preinstalled || use.Guarded {
				continue
			}
			if !slices.ContainsFunc(st.providers().OfKind(r.APIs.Cluster, use.API), func(p waits.Provider) bool { return p.By != r.Ref() }) {
				kinds, groups = append(kinds, use.Kind), append(groups, use.Group)
			}
		}
		if len(kinds) == 0 {
			continue
		}
		f := Finding{
			Object: r.Ref(), Field: "/metadata/name", Subject: "own CRD", Causes: chartPlaces(r), Advisory: st.mayGetEarlier(r.Ref(), ""),
			Message: fmt.Sprintf("%s cannot be installed in a new cluster: its chart has objects of %s beside the CRD in its templates, and Helm looks up every kind before it applies any",
				r.ID, few(slices.Compact(kinds))),
			Fix: "move the CRD to the chart's crds/, or the objects to a release that depends on this one; " + preinstalledFix(groups[0]),
		}
		findings = append(findings, f)
	}
	return findings
}
