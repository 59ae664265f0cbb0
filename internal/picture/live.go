package picture

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// ReadLive returns how far each release of a graph has rolled out.
func ReadLive(cluster rollout.Reader, g *graph.Graph) (map[graph.ID]Live, error) {
	snapshot := rollout.NewSnapshot(cluster, rollout.Question{})
	states := map[graph.ID]Live{}
	for _, r := range g.Releases() {
		s := snapshot.Release(r.ID)
		state := Live{Phase: string(s.Phase), Running: s.Running, Wanted: s.Wanted, Reason: s.Sentence(), Health: Busy}
		switch {
		case s.Outcome == rollout.RolledOut:
			state.Health, state.Reason = Healthy, ""
		// A blocked release stays amber, so that the eye goes to the one at fault.
		case s.Outcome == rollout.Failed || s.Outcome == rollout.RolledBack || s.Phase == rollout.Retrying:
			state.Health = Broken
		}
		states[r.ID] = state
	}
	return states, snapshot.Err()
}
