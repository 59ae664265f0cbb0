package policy

import "github.com/helmlatch/helmlatch/graph"

func renderFailedRule() rule {
	return rule{
		Rule: Rule{
			ID:      "render-failed",
			Summary: "with --charts: a chart that refuses the release's values or the Kubernetes version",
			Explanation: "The chart refuses the release's values or the Kubernetes version, so the install or upgrade fails " +
				"before Helm applies anything. Where a value is encrypted or comes from outside the manifests, the failure is " +
				"incomplete-input.",
			Severity: Error,
		},
		check: func(in input) []Finding { return chartFindings(in, graph.ChartRefuses) },
	}
}
