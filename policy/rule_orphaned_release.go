package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

// OrphanedRelease is the ID of the one rule that cannot judge a release while its Kustomization reconciles.
const OrphanedRelease = "orphaned-release"

var orphanedReleaseRule = &Rule{
	ID:      OrphanedRelease,
	Summary: "in a cluster: a release that its Ready Kustomization's inventory lacks",
	Explanation: "The release still runs, but its Kustomization has forgotten it, so Flux will neither update nor prune " +
		"it. Delete it, or put it back into Git.",
	Severity: Warning,
	check: func(in input) []Finding {
		r := in.release
		if !in.Stored || r.Terminating || r.LabelledBy == (graph.ID{}) {
			return nil
		}
		k := in.Graph.Kustomization(r.LabelledBy)
		// Flux writes the inventory after the apply, so an older one says nothing of the release.
		if k == nil || !k.Settled || k.InventoryTime != 0 && k.InventoryTime < r.Created {
			return nil
		}
		if len(in.waits().Appliers(r.Ref())) > 0 {
			return nil
		}
		return []Finding{in.finding("/metadata/labels",
			fmt.Sprintf("%s was applied by %s, whose inventory lacks it, so Flux will neither update nor prune it", r.ID, k.Ref()),
			fmt.Sprintf("run helmlatch delete %s, or put it back into Git; to keep it outside Git, remove its kustomize.toolkit.fluxcd.io labels", r.ID),
			k.ID)}
	},
}
