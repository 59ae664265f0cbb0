package policy

var buildFailedRule = &Rule{
	ID:      BuildFailed,
	Summary: "YAML that does not parse, a path that is not there, or a kustomize error",
	Explanation: "The manifests do not parse or do not build. Flux would fail at the same place and apply nothing from " +
		"that Kustomization. The rest of the input is still checked.",
	Severity: Error,
}
