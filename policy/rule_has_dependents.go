package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

var hasDependentsRule = &Rule{
	ID:      "has-dependents",
	Summary: "deleting a release that others depend on",
	Explanation: "The release is being deleted while others depend on it, and they would wait forever. helmlatch delete " +
		"removes releases in the right order. Deleting a member of a cycle only warns.",
	Direct: Deny, Batch: Warn,
	checkWrite: func(in input) []Finding {
		if in.write.New != nil || in.release.Terminating {
			return nil
		}
		var findings []Finding
		// A policy that orders a prune must see each uninstall through, since Flux sends the next deletion at once.
		ordersPrune := in.write.Batch && in.config.InBatch == Deny
		upstream := in.before.Graph.Upstream(in.release.ID)
		for _, dependent := range in.Graph.Dependents(in.release.ID) {
			if dependent.Terminating && !ordersPrune || in.hiddenFrom(dependent)(in.release.ID) {
				continue
			}
			f := in.finding("", fmt.Sprintf("%s is needed by %s", in.release.ID, in.name(dependent.ID)),
				"delete its dependents first, as helmlatch delete --with-dependents does, or remove their entries", dependent.ID)
			if dependent.Terminating {
				f.Message, f.Fix = f.Message+", which is still being deleted", "retry once that is gone"
			}
			_, inCycle := slices.BinarySearchFunc(upstream, dependent.ID, graph.ID.Compare)
			f.Advisory = inCycle || in.write.Once
			findings = append(findings, f)
		}
		return findings
	},
}
