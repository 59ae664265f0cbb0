package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/plan"
)

var reinstallRule = &Rule{
	ID:      "reinstall",
	Summary: "Flux will uninstall a release, and install it again",
	Explanation: "Flux uninstalls a release first when its release name, target namespace, storage namespace or chart " +
		"name changes. It does the same for a renamed HelmRelease that keeps its Helm release. The workloads are gone " +
		"until the install ends.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	checkWrite: reinstallByWrite, readsVersions: true,
	checkCommit: func(_, st *state) (findings []Finding) {
		for _, change := range st.plan().Changes {
			if change.Action != plan.Reinstall {
				continue
			}
			f := reinstallOf(change.ID, change.Before, *change.Reason, st.Inventory.Installed())
			if len(change.Dependents) > 0 {
				f.Message += "; " + few(change.Dependents) + " may be down meanwhile"
			}
			findings = append(findings, f)
		}
		return findings
	},
}

// reinstallOf is the finding on a release. before is another HelmRelease if that one is deleted.
func reinstallOf(id, before graph.ID, reason plan.Reason, installed inventory.Flux) Finding {
	verb := "will"
	if reason.Undecided {
		verb = "may"
	}
	f := Finding{
		Object: graph.Ref{Kind: graph.KindRelease, ID: id}, Field: "/spec/chartRef/name", Advisory: reason.Undecided,
		Message: fmt.Sprintf("Flux %s uninstall %s and install it again, since %s", verb, id, reason.Clause), Fix: avoidReinstall(id, before, reason, installed),
	}
	if reason.Object == f.Object {
		f.Field = reason.Field
	}
	return f.Because(reason.Place, Place{Object: f.Object, Field: "/spec/targetNamespace"})
}

// avoidReinstall says how to make a change without the uninstall.
func avoidReinstall(id, before graph.ID, reason plan.Reason, installed inventory.Flux) string {
	switch {
	case reason.Along != nil:
		return keepOwner(reason.Along)
	case before != id:
		return fmt.Sprintf("to rename it in place, set spec.suspend: true on %s in an earlier commit", before)
	case reason.OfChart && installed.HasHelmStrategies() == inventory.No:
		return "to upgrade it in place, keep the chart's name, or first upgrade to Flux 2.9"
	case reason.OfChart:
		return "to upgrade it in place, set spec.upgrade.chartNameChangeStrategy: InPlaceUpdate (Flux 2.9 or newer)"
	}
	return "to upgrade it in place, keep its release name, target namespace and storage namespace"
}

// keepOwner says how to avoid a deletion that takes other objects along.
func keepOwner(d *plan.Deletion) string {
	return fmt.Sprintf("to leave %s in place, have it annotated with %s in an earlier commit", d.Object.Ref(), plan.KeepMark(d.Object.Owner))
}
