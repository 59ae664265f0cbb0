package policy

var buildFailedRule = &Rule{
	ID:      BuildFailed,
	Summary: "YAML that does not parse, a path that is not there, or a kustomize error",
	Explanation: "The manifests do not parse or build, so Flux would apply nothing from that Kustomization. The rest is " +
		"still checked.",
	Severity: Error,
}
