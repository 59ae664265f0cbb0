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
	Explanation: "Flux holds the release to an old range, or to none. In a cluster, a write got past the webhook or was " +
		"made before it came. In a file, a range has changed since helmlatch stamp wrote the gates. A file with no gate " +
		"at all is fine, since the webhook adds them.",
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
