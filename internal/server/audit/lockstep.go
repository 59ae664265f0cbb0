package audit

import (
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/policy"
)

// maxLockstep is how long a rollout may keep a finding from its Event.
const maxLockstep = 30 * time.Minute

// inLockstep reports whether a finding about ranges may be only the middle of an upgrade
// that moves a release and its dependents: one of them is being upgraded, or is yet to be applied.
func inLockstep(state *cluster.State, f policy.Finding) bool {
	if f.Rule != "version-mismatch" && f.Rule != "conflicting-constraints" {
		return false
	}
	return slices.ContainsFunc(append([]graph.ID{f.Object.ID}, f.Related...), func(id graph.ID) bool {
		o := state.Get(graph.Ref{Kind: graph.KindRelease, ID: id})
		r := o.Release()
		if r == nil || r.Suspended {
			return false
		}
		if k := state.Get(graph.Ref{Kind: graph.KindKustomization, ID: r.LabelledBy}); k != nil {
			if ready := k.Status.Condition("Ready"); ready.Status == "Unknown" || ready.Reason == "DependencyNotReady" {
				return true
			}
		}
		ready, declared := o.Status.Condition("Ready"), state.Graph.Version(r)
		deployed, err := graph.ParseVersion(r.Deployed)
		failed := ready.Status == "False" && ready.Reason != "SourceNotReady" && ready.Reason != "DependencyNotReady"
		return err == nil && declared.Known() && !declared.Set().Contains(deployed) && !failed
	})
}
