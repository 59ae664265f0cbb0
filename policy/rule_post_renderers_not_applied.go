package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

var postRenderersNotAppliedRule = &Rule{
	ID:      "post-renderers-not-applied",
	Summary: "in a cluster: post-renderers that Flux has attempted and Helm has not deployed",
	Explanation: "Flux has tried a change of the post-renderers, and no deployed Helm revision has it, though the release " +
		"may be Ready. Correct the patch, whose error is in helm-controller's log. helmlatch drift says more.",
	Severity: Warning,
	check: func(in input) []Finding {
		return drifted(in, drift.NotApplied, "correct the patch; helm-controller's log has the error")
	},
}

func drifted(in input, state drift.State, fix string) []Finding {
	d := in.release.Drift
	if !in.Stored || d == nil || d.State != string(state) {
		return nil
	}
	f := in.finding("/spec/postRenderers", fmt.Sprintf("the post-renderers of %s are %s: %s", in.release.ID, state, d.Reason), fix)
	f.Subject = d.Digest
	return []Finding{f}
}
