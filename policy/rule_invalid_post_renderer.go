package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/patchtext"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

var invalidPostRendererRule = &Rule{
	ID:      InvalidPostRenderer,
	Summary: "a post-renderer patch that can never work or, with --charts, fails on the chart",
	Explanation: "A post-renderer's patch cannot be applied, so the upgrade fails, though Flux may report Ready. Write a " +
		"list of JSON patch operations with a target, or a partial object with kind and metadata.name.",
	Direct: Deny, Batch: Deny, Severity: Error,
	check: func(in input) []Finding {
		var findings []Finding
		patches := slices.Clone(in.release.Patches)
		for i, p := range patches {
			if in.undecided(p.Text) {
				patches[i].Text = patchtext.FillValues(p.Text)
			}
		}
		for _, p := range patchtext.Judge(patches) {
			if p.Verdict.Unjudged || !in.undecided(p.Text) {
				findings = append(findings, patchFinding(in, p))
			}
		}
		if slices.ContainsFunc(findings, func(f Finding) bool { return !f.Advisory }) {
			return findings // Rendering would only repeat it.
		}
		return append(findings, chartFindings(in, InvalidPostRenderer)...)
	},
}

func patchFinding(in input, p graph.Patch) Finding {
	says, advisory := "is not a patch", false
	fix := "write a list of JSON patch operations with a target, or a partial object with kind and metadata.name"
	switch v := p.Verdict; {
	case v.Unjudged:
		says, advisory, fix = "was not judged", true, "make it smaller, or check that kustomize accepts it"
	case v.Fault == graph.BadPatchTarget:
		says = "is not valid"
	case v.Fault == graph.InapplicablePatch:
		// That rests on what objects look like, and a false denial would stop deployments.
		says, advisory = "cannot apply", in.write != nil
	case v.Fault == graph.TruncatedPatch:
		says, advisory = "applies only in part", true
	}
	f := in.finding(p.Field, fmt.Sprintf("%s: %s %s: %s", in.release.ID, field.Path(p.Field), says, p.Verdict.Cause), cmp.Or(p.Verdict.Fix, fix))
	f.Advisory = advisory
	return f
}
