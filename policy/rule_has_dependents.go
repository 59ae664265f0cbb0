package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

func hasDependentsRule() rule {
	return rule{
		Rule: Rule{
			ID:      "has-dependents",
			Summary: "deleting a release that others depend on",
			Explanation: "Flux uninstalls it at once, and its dependents then wait for it forever. helmlatch delete removes releases " +
				"in the right order. Deleting a member of a cycle only warns, since none of them could go first. " +
				"check and the audit report the result as missing-dependency.",
			Direct: Deny, Batch: Warn,
		},
		checkWrite: func(in input) []Finding {
			if in.write.New != nil || in.release.Terminating {
				return nil
			}
			var findings []Finding
			upstream := in.before.Graph.Upstream(in.release.ID)
			for _, dependent := range in.Graph.Dependents(in.release.ID) {
				if dependent.Terminating || in.hiddenFrom(dependent)(in.release.ID) {
					continue
				}
				f := in.finding("", fmt.Sprintf("%s is needed by %s", in.release.ID, in.name(dependent.ID)),
					"delete its dependents first, as helmlatch delete --with-dependents does, or remove their entries", dependent.ID)
				_, f.advisory = slices.BinarySearchFunc(upstream, dependent.ID, graph.ID.Compare)
				findings = append(findings, f)
			}
			return findings
		},
	}
}
