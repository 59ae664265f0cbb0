package policy

func renderFailedRule() rule {
	return rule{
		Rule: Rule{
			ID:      RenderFailed,
			Summary: "with --charts: a chart that refuses the release's values or the Kubernetes version",
			Explanation: "The chart refuses the release's values or the Kubernetes version, so the install or upgrade fails " +
				"before Helm applies anything. It only warns where a value that is not known here could make the failure go.",
			Severity: Error,
		},
		check: func(in input) []Finding { return chartFindings(in, RenderFailed) },
	}
}
