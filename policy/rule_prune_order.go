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
			p := pruning{state: st, had: appliersIn(base.Graph), has: appliersIn(st.Graph), deleted: map[graph.Ref]bool{}}
			var deleted []*graph.Release
			var findings []Finding
			for _, r := range base.Graph.Releases() {
				switch {
				case r.Suspended || r.NeverPruned: // Its workloads stay.
				case st.Graph.Release(r.ID) != nil:
					findings = append(findings, p.moved(r)...)
				case p.deletes(r.Ref()):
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
	deleted  map[graph.Ref]bool
}

// deletes reports whether Flux deletes an object that the commit removes. If
// no Kustomization among the manifests applies it, one elsewhere is taken to.
func (p pruning) deletes(ref graph.Ref) bool {
	if _, known := p.deleted[ref]; !known {
		p.deleted[ref] = false // A Kustomization may apply itself.
		p.deleted[ref] = len(p.had[ref]) == 0 && !p.hides(p.ownerAtBase(ref)) || slices.ContainsFunc(p.had[ref], p.prunes)
	}
	return p.deleted[ref]
}

func (p pruning) ownerAtBase(ref graph.Ref) graph.Ref {
	if o := p.BaseInventory.Get(ref); o != nil {
		return o.Owner
	}
	return graph.Ref{}
}

// hides reports whether what an owner applied at the base may only look deleted. A part
// that was unread then too cannot be where an object came from.
func (p pruning) hides(owner graph.Ref) bool {
	gap := p.Inventory.Gap(owner)
	if gap == inventory.Unread && p.BaseInventory.Gap(owner) == gap {
		return false
	}
	return gap != 0
}

// prunes reports whether a Kustomization of the base deletes what it loses in the commit.
func (p pruning) prunes(k *graph.Kustomization) bool {
	if now := p.Graph.Kustomization(k.ID); now != nil {
		return now.Prune && !now.Suspended && !p.hides(k.Ref())
	}
	return k.PrunesWhenDeleted && !k.Suspended && !k.NeverPruned && p.deletes(k.Ref())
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
		if len(gained) == 0 || !p.prunes(from) || slices.ContainsFunc(gained, func(to *graph.Kustomization) bool { return p.waitsForCommit(from.ID, to) }) {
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

// waitsForCommit reports whether a Kustomization runs only once another has applied the
// commit, and so has put its own labels on the release. Flux prunes only what has the pruner's.
func (p pruning) waitsForCommit(id graph.ID, other *graph.Kustomization) bool {
	old, k := p.Base.Kustomization(id), p.Graph.Kustomization(id)
	// An entry that this commit adds may reach the cluster after the prune.
	entry, had := entryFor(old.Dependencies, other.ID)
	return had && entry.ReadyExpr == "" && k != nil && k.Source() == other.Source() &&
		slices.ContainsFunc(k.Dependencies, func(d graph.Edge) bool { return d.ID == other.ID && d.ReadyExpr == "" })
}

// deletedTogether returns a finding for each deleted release that other deleted ones need.
func (p pruning) deletedTogether(deleted []*graph.Release) (findings []Finding) {
	if len(deleted) < 2 {
		return nil
	}
	waits, dependents := p.before.waits(), map[graph.ID][]graph.ID{}
	for _, r := range deleted {
		needs := slices.DeleteFunc(r.Needs(), p.keptForDependents)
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
		fix := "delete the dependents in an earlier commit"
		if !slices.ContainsFunc(ids, func(id graph.ID) bool { return !p.Base.Release(id).DependsOn(r.ID) }) {
			fix += " or, on Flux 2.9 or newer, set has-dependents to {action: deny, inBatch: deny} in a HelmReleasePolicy"
		}
		findings = append(findings, Finding{
			Object: r.Ref(), Related: ids, Fix: fix,
			Message: fmt.Sprintf("%s is deleted in the same commit as what needs it (%s), and Flux may uninstall it first", r.ID, listSome(names, maxDependentsNamed)),
		})
	}
	return findings
}

// keptForDependents reports whether a policy has admission refuse Flux to delete a release that others depend on.
func (p pruning) keptForDependents(id graph.ID) bool {
	r, guard := p.Base.Release(id), hasDependentsRule()
	batch := state{Input: p.Input, write: &Change{Old: r, Batch: true}}
	return r != nil && slices.ContainsFunc(batch.settings(guard, &r.Node), func(s setting) bool {
		return s.action == Deny && (!s.waivable || !waives(r, guard.ID))
	})
}
