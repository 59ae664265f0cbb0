package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// A deleted release is compared with up to maxAfter releases that it is after, and all of them with maxAfterInAll.
const maxAfter, maxAfterInAll = 1000, 200_000

var pruneOrderRule = &Rule{
	ID:      "prune-order",
	Summary: "with --base: one commit deletes a release and its dependents, or moves one out of a Kustomization that prunes",
	Explanation: "The commit removes a release together with its dependents, and Flux may uninstall it first. A dependent " +
		"can then stay stuck in its uninstall. Delete dependents in an earlier commit. The rule also reports a release " +
		"that moves between Kustomizations or ResourceSets, and may be pruned on the way.",
	Severity: Warning,
	checkCommit: func(base, st *state) []Finding {
		var deleted []*graph.Release
		var findings []Finding
		for _, r := range base.Graph.Releases() {
			switch {
			case r.Suspended || r.NeverPruned: // Its workloads stay.
			case st.Graph.Release(r.ID) != nil:
				findings = append(findings, st.moved(r)...)
			case st.plan().Deletes(r.Ref()):
				deleted = append(deleted, r)
			}
		}
		return append(findings, st.deletedTogether(deleted)...)
	},
}

// moved reports a release that changes its owner, or whose Kustomization or ResourceSet does. A deletion that is certain is a reinstall.
func (st *state) moved(r *graph.Release) []Finding {
	d := st.plan().TakenAlong(r.Ref())
	if d == nil || !d.Races || d.MovesTo == (graph.Ref{}) || slices.Contains(st.before.waits().Appliers(d.Object.Ref()), d.MovesTo) {
		return nil
	}
	from := d.Object.Owner
	f := Finding{
		Object: r.Ref(), Related: []graph.ID{from.ID, d.MovesTo.ID}, Field: "/metadata/name",
		Message: fmt.Sprintf("%s moves from %s to %s, and is uninstalled if the first prunes it before the second has applied it", r.ID, from, d.MovesTo),
		Fix:     keepOwner(d) + ", and remove that in a later one",
	}
	if d.Object.Ref() != r.Ref() {
		f.Message, f.SharedCause = fmt.Sprintf("%s may be uninstalled, since %s", r.ID, d.Clause()), d.Object.Ref().String()
	}
	return []Finding{f}
}

// deletedTogether returns a finding for each deleted release that other deleted ones need.
func (st *state) deletedTogether(deleted []*graph.Release) (findings []Finding) {
	if len(deleted) < 2 {
		return nil
	}
	waits, dependents := st.before.waits(), map[graph.ID][]graph.ID{}
	retried := st.Inventory.Installed().RetriesPrune() != inventory.No
	for _, r := range deleted {
		needs := slices.DeleteFunc(r.Needs(), func(id graph.ID) bool { return retried && st.keptForDependents(id) })
		after, more := waits.After(r.ID, min(maxAfter, 1+maxAfterInAll/len(deleted)))
		for _, a := range after {
			if !r.DependsOn(a.ID) {
				needs = append(needs, a.ID)
			}
		}
		if more {
			findings = append(findings, leftOut(r))
		}
		for _, id := range needs {
			if id != r.ID {
				dependents[id] = append(dependents[id], r.ID)
			}
		}
	}
	for _, r := range deleted {
		ids := dependents[r.ID]
		if len(ids) == 0 {
			continue
		}
		fix, outcome := "delete the dependents in an earlier commit", "Flux may uninstall it first"
		if !retried && st.keptForDependents(r.ID) {
			outcome = "a Flux older than 2.9 leaves it running for good if the policy refuses its deletion"
		}
		if retried && !st.appliedBySet(r.ID) && !slices.ContainsFunc(ids, func(id graph.ID) bool { return !st.Base.Release(id).DependsOn(r.ID) }) {
			fix += " or, on Flux 2.9 or newer, set has-dependents to {action: deny, inBatch: deny} in a HelmReleasePolicy"
		}
		findings = append(findings, Finding{
			Object: r.Ref(), Related: ids, Fix: fix,
			Message: fmt.Sprintf("%s is deleted in the same commit as what needs it (%s), and %s", r.ID, few(ids), outcome),
		})
	}
	return findings
}

// keptForDependents reports whether a policy has admission refuse Flux to delete a release that others depend on.
func (st *state) keptForDependents(id graph.ID) bool {
	r, guard := st.Base.Release(id), hasDependentsRule
	batch := state{Input: st.Input, write: &Change{Old: r, Batch: true}}
	return r != nil && !st.appliedBySet(id) && slices.ContainsFunc(batch.settings(guard, &r.Node), func(s setting) bool {
		return s.action == Deny && (!s.waivable || !waives(r, guard.ID))
	})
}

// appliedBySet reports whether a ResourceSet deletes a release of the base. See Change.Once.
func (st *state) appliedBySet(id graph.ID) bool {
	o := st.BaseInventory.Get(graph.Ref{Kind: graph.KindRelease, ID: id})
	return o != nil && o.Owner.Kind == graph.KindResourceSet
}
