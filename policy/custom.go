package policy

import (
	"bytes"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
)

const costOfEvaluation = 50

func customRule(owner *Policy, source CustomRule, compiled *celrule.Expression) rule {
	return rule{
		Rule:  Rule{ID: source.Name, Direct: Off, Batch: Off},
		owner: owner, readsSource: compiled.Uses["source"],
		check: func(in input) []Finding { return in.evaluate(owner.name, source, compiled) },
		reach: func(x *run, r *graph.Release) []*graph.Release {
			previous := x.before.Graph.Release(r.ID)
			if previous == r || previous != nil && r.Manifest != nil && bytes.Equal(previous.Manifest, r.Manifest) {
				return nil
			}
			var others []*graph.Release
			if compiled.Uses["dependencies"] {
				others = x.Graph.Dependents(r.ID)
			}
			if compiled.Uses["dependents"] {
				others = append(others, x.existing(r.Needs())...)
				if previous != nil {
					others = append(others, x.existing(previous.Needs())...)
				}
			}
			return inTurns(others)
		},
	}
}

// inTurns orders releases so that their namespaces take turns, and one with many cannot use up a budget alone.
func inTurns(releases []*graph.Release) []*graph.Release {
	turn, taken := map[*graph.Release]int{}, map[string]int{}
	for _, r := range releases {
		turn[r] = taken[r.Namespace]
		taken[r.Namespace]++
	}
	slices.SortStableFunc(releases, func(a, b *graph.Release) int { return turn[a] - turn[b] })
	return releases
}

// existing returns those of the releases that are there.
func (x *run) existing(ids []graph.ID) []*graph.Release {
	releases := make([]*graph.Release, len(ids))
	for i, id := range ids {
		releases[i] = x.Graph.Release(id)
	}
	return slices.DeleteFunc(releases, func(r *graph.Release) bool { return r == nil })
}
