package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

const (
	// A deleted release is compared with up to maxAfter releases that it is after, and all of them with maxAfterInAll.
	maxAfter, maxAfterInAll = 1000, 200_000
	maxDependentsNamed      = 5
)

var pruneOrderRule = &Rule{
	ID:      "prune-order",
	Summary: "with --base: one commit deletes a release and its dependents, or moves one out of a Kustomization that prunes",
	Explanation: "The commit removes a release together with its dependents, or moves one between Kustomizations. Flux " +
		"prunes in no order of dependencies, and does not wait. A dependent whose CRD or operator goes first can stay " +
		"stuck in its uninstall, so delete the dependents in an earlier commit. A release that moves is uninstalled if " +
		"its old Kustomization prunes it before the new one has applied it.",
	Severity: Warning,
	checkCommit: func(base, st *state) []Finding {
		p := pruning{st}
		var deleted []*graph.Release
		var findings []Finding
		for _, r := range base.Graph.Releases() {
			switch {
			case r.Suspended || r.NeverPruned: // Its workloads stay.
			case st.Graph.Release(r.ID) != nil:
				findings = append(findings, p.moved(r)...)
			case st.plan().Deletes(r.Ref()):
				deleted = append(deleted, r)
			}
		}
		return append(findings, p.deletedTogether(deleted)...)
	},
}

// pruning is what Flux deletes on the way from the base to the graph.
type pruning struct{ *state }

// moved reports a release that changes its owner, or whose Kustomization or ResourceSet does. A deletion that is certain is a reinstall.
func (p pruning) moved(r *graph.Release) []Finding {
	d := p.plan().TakenAlong(r.Ref())
	if d == nil || !d.Races || d.MovesTo == (graph.Ref{}) || slices.Contains(p.before.waits().Appliers(d.Object.Ref()), d.MovesTo) {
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
func (p pruning) deletedTogether(deleted []*graph.Release) (findings []Finding) {
	if len(deleted) < 2 {
		return nil
	}
	waits, dependents := p.before.waits(), map[graph.ID][]graph.ID{}
	retried := p.Inventory.Installed().RetriesPrune() != inventory.No
	for _, r := range deleted {
		needs := slices.DeleteFunc(r.Needs(), func(id graph.ID) bool { return retried && p.keptForDependents(id) })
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
		var names []string
		for _, id := range ids {
			names = append(names, id.String())
		}
		fix, outcome := "delete the dependents in an earlier commit", "Flux may uninstall it first"
		if !retried && p.keptForDependents(r.ID) {
			outcome = "a Flux older than 2.9 leaves it running for good if the policy refuses its deletion"
		}
		if retried && !p.appliedBySet(r.ID) && !slices.ContainsFunc(ids, func(id graph.ID) bool { return !p.Base.Release(id).DependsOn(r.ID) }) {
			fix += " or, on Flux 2.9 or newer, set has-dependents to {action: deny, inBatch: deny} in a HelmReleasePolicy"
		}
		findings = append(findings, Finding{
			Object: r.Ref(), Related: ids, Fix: fix,
			Message: fmt.Sprintf("%s is deleted in the same commit as what needs it (%s), and %s", r.ID, listSome(names, maxDependentsNamed), outcome),
		})
	}
	return findings
}

// keptForDependents reports whether a policy has admission refuse Flux to delete a release that others depend on.
func (p pruning) keptForDependents(id graph.ID) bool {
	r, guard := p.Base.Release(id), hasDependentsRule
	batch := state{Input: p.Input, write: &Change{Old: r, Batch: true}}
	return r != nil && !p.appliedBySet(id) && slices.ContainsFunc(batch.settings(guard, &r.Node), func(s setting) bool {
		return s.action == Deny && (!s.waivable || !waives(r, guard.ID))
	})
}

// appliedBySet reports whether a ResourceSet deletes a release of the base. See Change.Once.
func (p pruning) appliedBySet(id graph.ID) bool {
	o := p.BaseInventory.Get(graph.Ref{Kind: graph.KindRelease, ID: id})
	return o != nil && o.Owner.Kind == graph.KindResourceSet
}
