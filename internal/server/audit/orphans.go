package audit

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/policy"
)

// orphans is the orphaned-release findings of the last audit. A Kustomization is not Ready
// while it reconciles, and the finding would otherwise clear and come back at each interval.
type orphans []policy.Finding

// carryOver adds to an audit's findings the earlier ones that it could not judge, and remembers them all.
func (o *orphans) carryOver(state *cluster.State, findings []policy.Finding) []policy.Finding {
	applied := map[graph.ID]map[graph.Ref]bool{}
	for _, f := range *o {
		r, k := state.Graph.Release(f.Object.ID), state.Graph.Kustomization(f.Related[0])
		if r == nil || r.Terminating || k == nil || r.LabelledBy != k.ID || state.Get(k.Ref()).Status.Condition("Ready").Status != "Unknown" {
			continue
		}
		if applied[k.ID] == nil {
			applied[k.ID] = map[graph.Ref]bool{}
			for _, ref := range k.Applies {
				applied[k.ID][ref] = true
			}
		}
		if !applied[k.ID][f.Object] {
			findings = append(findings, f)
		}
	}
	*o = nil
	for _, f := range findings {
		if f.Rule == policy.OrphanedRelease && f.Unlisted == nil {
			*o = append(*o, f)
		}
	}
	return findings
}
