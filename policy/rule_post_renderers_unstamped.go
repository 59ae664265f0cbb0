package policy

import "github.com/helmlatch/helmlatch/internal/flux/drift"

var postRenderersUnstampedRule = &Rule{
	ID:      "post-renderers-unstamped",
	Summary: "in a cluster: post-renderers whose digest is missing or stale",
	Explanation: "The post-renderers were written before the webhook came, or past it. So nothing records which Helm " +
		"revision came before them, and helmlatch cannot tell whether they were applied.",
	Severity: Warning,
	check:    func(in input) []Finding { return drifted(in, drift.Unstamped, "run helmlatch stamp --cluster") },
}
