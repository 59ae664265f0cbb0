package graph

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/command/why"
)

// ReadLive returns how far each release of a graph has rolled out.
func ReadLive(cluster watch.Reader, g *graph.Graph) (map[graph.ID]Live, error) {
	judge := watch.NewJudge(cluster, watch.Goal{})
	states := map[graph.ID]Live{}
	for _, r := range g.Releases() {
		s := judge.Release(r.ID)
		live := Live{Phase: string(s.Phase), Running: s.Running, Wanted: s.Wanted, Reason: why.Sentence(s), Health: Busy}
		switch {
		case s.Outcome == watch.RolledOut:
			live.Health, live.Reason = Healthy, ""
		// A blocked release stays amber, so that the eye goes to the one at fault.
		case s.Outcome == watch.Failed || s.Outcome == watch.RolledBack || s.Phase == watch.Retrying:
			live.Health = Broken
		}
		states[r.ID] = live
	}
	return states, judge.Err()
}
