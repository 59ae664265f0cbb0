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

func pruneOrderRule() rule {
	return rule{
		Rule: Rule{
			ID:      "prune-order",
			Summary: "with --base: one commit deletes a release and its dependents, or moves one out of a Kustomization that prunes",
			Explanation: "The commit removes a release together with its dependents, or moves one between Kustomizations. Flux " +
				"prunes in no order of dependencies, and does not wait. A dependent whose CRD or operator goes first can stay " +
				"stuck in its uninstall, so delete the dependents in an earlier commit. A release that moves is uninstalled if " +
				"its old Kustomization prunes it before the new one has applied it.",
			Severity: Warning,
		},
		checkCommit: func(base, st *state) []Finding {
			p := pruning{state: st, had: appliersIn(base.Graph), has: appliersIn(st.Graph)}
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
}

// pruning is what Flux deletes on the way from the base to the graph.
type pruning struct {
	*state
	// had and has give the appliers of each object.
	had, has map[graph.Ref][]*graph.Kustomization
}

func (p pruning) moved(r *graph.Release) []Finding {
	among := func(all []*graph.Kustomization) func(*graph.Kustomization) bool {
		return func(k *graph.Kustomization) bool {
			return slices.ContainsFunc(all, func(other *graph.Kustomization) bool { return other.ID == k.ID })
		}
	}
	before, now := p.had[r.Ref()], p.has[r.Ref()]
	gained := slices.DeleteFunc(slices.Clone(now), among(before))
	for _, from := range slices.DeleteFunc(slices.Clone(before), among(now)) {
		if len(gained) == 0 || !p.plan().Prunes(from.Ref()) || slices.ContainsFunc(gained, func(to *graph.Kustomization) bool { return p.plan().WaitsForCommit(from.Ref(), to.Ref()) }) {
			continue
		}
		return []Finding{{
			Object: r.Ref(), Related: []graph.ID{from.ID, gained[0].ID}, Field: "/metadata/name",
			Message: fmt.Sprintf("%s moves from %s to %s, and is uninstalled if the first prunes it before the second has applied it", r.ID, from.Ref(), gained[0].Ref()),
			Fix:     "annotate it with kustomize.toolkit.fluxcd.io/prune: disabled in an earlier commit, and remove that in a later one",
		}}
	}
	return nil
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
	r, guard := p.Base.Release(id), hasDependentsRule()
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
