package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

var applyOrderRule = &Rule{
	ID:      "apply-order",
	Summary: "with --base: the end state is sound, but admission would refuse a step for good",
	Explanation: "The commit's end state is sound, but the webhook would refuse a step towards it on every retry, as when " +
		"a dependency is reversed. Split the commit in two.",
	Severity: Error,
	checkCommit: func(base, st *state) []Finding {
		p := &replay{state: st, current: base.Graph.Fork(), seen: map[[sha256.Size]byte]bool{}}
		p.batches, p.done = planBatches(st)
		// By default, admission refuses a batch write for nothing that depends on
		// other objects but a cycle.
		if len(st.Policies) == 0 && !slices.ContainsFunc(p.batches, (*batch).contested) {
			return nil
		}
		return p.explore()
	},
}

func (p *replay) wedged(r refusal) Finding {
	f := Finding{Object: r.ref, Fix: "split the commit in two, so that each half is admitted on its own"}
	for _, id := range r.Grounds() {
		if id != r.ref.ID && !slices.Contains(f.Related, id) {
			f.Related = append(f.Related, id)
		}
	}
	if r.Object == r.ref {
		f.Field = r.Field
	}
	verb, by := "apply", "Flux"
	if r.kind == prune {
		verb = "prune"
	}
	if r.batch.owner != (graph.ID{}) {
		by = "Kustomization " + r.batch.owner.String()
	}
	f.Message = fmt.Sprintf("the end state is sound, but %s would be refused for good when it tries to %s %s: %s", by, verb, r.ref.ID, r.Message)
	if r.Rule != Cycle && r.Rule != Deadlock {
		return f
	}
	f.Fix = r.Fix
	for i, from := range r.Parties {
		to := r.Parties[(i+1)%len(r.Parties)]
		ref := graph.Ref{Kind: r.ref.Kind, ID: from}
		switch entry, stays := entryFor(p.Graph.Dependencies(ref), to); {
		case from == r.ref.ID:
			f.Field = entry.Field
		case p.Graph.Get(ref) == nil:
			f.Fix = fmt.Sprintf("delete %s from the cluster first, in a commit of its own or, if nothing prunes it, by hand", from)
		case !stays || !entry.BlocksInCycle():
			f.Fix = fmt.Sprintf("remove the dependency of %s on %s in one commit, and add the new one in the next", from, to)
		}
	}
	return f
}
