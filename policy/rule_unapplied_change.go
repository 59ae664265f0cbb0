package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

// UnappliedChange is the rule of some findings in Input.Reported.
const UnappliedChange = "unapplied-change"

var unappliedChangeRule = &Rule{
	ID:      UnappliedChange,
	Summary: "with --base: a new manifest that nothing applies, or an edit to a chart that Flux will not package",
	Explanation: "A part of the commit will never reach the cluster. List a new manifest in a kustomization.yaml. For an " +
		"edited chart in Git, raise its version or set reconcileStrategy: Revision.",
	Severity: Warning,
	checkCommit: func(_, st *state) (findings []Finding) {
		for _, id := range st.plan().Unpackaged {
			r := st.Graph.Release(id)
			f := Finding{
				Object: r.Ref(), Field: "/spec/chart/spec/chart",
				Message: fmt.Sprintf("the chart of %s is edited and keeps its version %s, so Flux goes on using the old package", id, r.FetchedVersion),
				Fix:     "raise the version in Chart.yaml, or set reconcileStrategy: Revision beside the chart's path",
			}
			if r.ChartRef != nil && r.ChartRef.Kind == graph.KindHelmChart {
				f.Object, f.Field = *r.ChartRef, "/spec/chart"
			}
			findings = append(findings, f)
		}
		return findings
	},
}
