package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

var gateDisabledRule = &Rule{
	ID:      "gate-disabled",
	Summary: "a release whose gates are lifted by annotation, or whose Flux is too old for them",
	Explanation: "Nothing holds the release to its ranges, since its gates are turned off or Flux is older than 2.7. " +
		"Remove the annotation helmlatch.io/gate after the emergency, or upgrade Flux.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	check: func(in input) []Finding {
		if i := slices.IndexFunc(in.release.Dependencies, func(d graph.Edge) bool { return d.Range != nil }); i >= 0 && in.lacksGates() {
			f := in.finding(in.release.Dependencies[i].Field,
				fmt.Sprintf("the ranges of %s order nothing, since the manifests install a Flux older than 2.7", in.release.ID), "upgrade Flux")
			f.SharedCause = "readyExpr"
			return []Finding{f}
		}
		if !in.release.GatesOff {
			return nil
		}
		return []Finding{in.finding("/metadata/annotations/helmlatch.io~1gate",
			fmt.Sprintf("%s has its gates lifted, so nothing holds it to its ranges", in.release.ID),
			"remove the annotation helmlatch.io/gate once the emergency is over")}
	},
}

// lacksGates reports whether the cluster's Flux is known to be too old for gates.
func (st *state) lacksGates() bool { return st.Inventory.Installed().HasReadyExpr() == inventory.No }
