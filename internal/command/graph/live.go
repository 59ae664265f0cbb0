package picture

import (
	"github.com/helmlatch/helmlatch/graph"
	rollout "github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/command/why"
)

// ReadLive returns how far each release of a graph has rolled out.
func ReadLive(cluster rollout.Reader, g *graph.Graph) (map[graph.ID]Live, error) {
	judge := rollout.NewJudge(cluster, rollout.Goal{})
	states := map[graph.ID]Live{}
	for _, r := range g.Releases() {
		s := judge.Release(r.ID)
		live := Live{Phase: string(s.Phase), Running: s.Running, Wanted: s.Wanted, Reason: why.Sentence(s), Health: Busy}
		switch {
		case s.Outcome == rollout.RolledOut:
			live.Health, live.Reason = Healthy, ""
		// A blocked release stays amber, so that the eye goes to the one at fault.
		case s.Outcome == rollout.Failed || s.Outcome == rollout.RolledBack || s.Phase == rollout.Retrying:
			live.Health = Broken
		}
		states[r.ID] = live
	}
	return states, judge.Err()
}
