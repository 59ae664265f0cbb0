package policy

var ineffectivePostRendererRule = &Rule{
	ID:      IneffectivePostRenderer,
	Summary: "with --charts: a patch or image entry that matches or changes nothing",
	Explanation: "A post-renderer's patch or image entry matches or changes nothing in the chart. That is no error to " +
		"kustomize, so the release is Ready without the change. The usual causes are a typing slip, a name that depends " +
		"on the release's name, and an object that a newer chart has renamed.",
	Severity: Warning,
	check:    func(in input) []Finding { return chartFindings(in, IneffectivePostRenderer) },
}
