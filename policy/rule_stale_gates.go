package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// StaleGates is the ID of the rule that has a metric of its own.
const StaleGates = "stale-gates"

var staleGatesRule = &Rule{
	ID:      StaleGates,
	Summary: "a release whose gates, in a cluster or in Git, are not those of its version ranges",
	Explanation: "The release's gates do not match its ranges, so Flux holds it to an old range or to none. Run helmlatch " +
		"stamp --cluster while the webhooks enforce, or helmlatch stamp --write on a file. A file with no gates is fine.",
	Severity: Warning,
	check: func(in input) []Finding {
		r, stale := in.release, in.release.StaleGates
		if stale == nil || r.Terminating {
			return nil
		}
		fix := "run helmlatch stamp --cluster while the webhooks enforce; gates need Flux 2.7 or newer"
		if !in.Stored {
			unresolved := func(d graph.Defect) bool { return d.Kind == graph.UnresolvedConstraint }
			if stale.None || in.undecided(r.Namespace) || slices.ContainsFunc(r.Defects, unresolved) {
				return nil
			}
			fix = "run helmlatch stamp --write on the file, or stamp --write --remove to leave the gates to the webhook"
		}
		return []Finding{in.finding(stale.Field, fmt.Sprintf("the gates of %s are not those of its version ranges: %s", r.ID, stale.Cause), fix)}
	},
}
