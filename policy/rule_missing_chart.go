package policy

var missingChartRule = &Rule{
	ID:      MissingChart,
	Summary: "with --charts: a chart or version that its repository does not have",
	Explanation: "The repository lacks the chart or that version, or refuses a source with no credentials. Correct the " +
		"name or version, or give the source its credentials.",
	Severity: Error,
	check:    func(in input) []Finding { return chartFindings(in, MissingChart) },
}
