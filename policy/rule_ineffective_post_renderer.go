package policy

var ineffectivePostRendererRule = &Rule{
	ID:      IneffectivePostRenderer,
	Summary: "with --charts: a patch or image entry that matches or changes nothing",
	Explanation: "A patch or image entry matches or changes nothing in the chart, so the release is Ready without it. " +
		"Correct or remove the entry.",
	Severity: Warning,
	check:    func(in input) []Finding { return chartFindings(in, IneffectivePostRenderer) },
}
