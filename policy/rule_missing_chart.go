package policy

var missingChartRule = &Rule{
	ID:      MissingChart,
	Summary: "with --charts: a chart or version that its repository does not have",
	Explanation: "The chart, or that version of it, is not in its repository or is refused to a source with no credentials, " +
		"so the release is neither installed nor upgraded. A repository that does not answer, or may be hiding the " +
		"chart for want of the source's credentials, is incomplete-input.",
	Severity: Error,
	check:    func(in input) []Finding { return chartFindings(in, MissingChart) },
}
