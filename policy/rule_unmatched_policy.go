package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// UnmatchedPolicy is the ID of the rule whose finding another cluster of the repository can answer.
const UnmatchedPolicy = "unmatched-policy"

var unmatchedPolicyRule = &Rule{
	ID:      UnmatchedPolicy,
	Summary: "a policy that matches no release",
	Explanation: "The policy's match selects no release or Kustomization, so it guards nothing. Check its labels and " +
		"patterns.",
	Severity: Warning,
	checkCluster: func(st *state) (findings []Finding) {
		if len(st.Policies) == 0 {
			return nil
		}
		objects := st.Graph.Objects()
		for _, p := range st.Policies {
			governs := func(o graph.Object) bool {
				kind := o.Ref().Kind
				return (kind == graph.KindRelease || kind == graph.KindKustomization) && p.Matches(o.Common(), st.NamespaceLabels)
			}
			if !slices.ContainsFunc(objects, governs) && len(st.Graph.Releases()) > 0 && !st.mayMatchUnseen(p) {
				findings = append(findings, Finding{
					Object: p.ref(), Field: "/spec/match", Message: fmt.Sprintf("%s matches no release", p.ref()),
					Fix: "compare its match with the names and labels of the releases and their namespaces",
				})
			}
		}
		return findings
	},
}
