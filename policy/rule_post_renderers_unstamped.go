package policy

import "github.com/helmlatch/helmlatch/internal/flux/drift"

var postRenderersUnstampedRule = &Rule{
	ID:      "post-renderers-unstamped",
	Summary: "in a cluster: post-renderers whose digest is missing or stale",
	Explanation: "The post-renderers did not pass the webhook, so helmlatch cannot tell whether they were applied. Run " +
		"helmlatch stamp --cluster.",
	Severity: Warning,
	check:    func(in input) []Finding { return drifted(in, drift.Unstamped, "run helmlatch stamp --cluster") },
}
