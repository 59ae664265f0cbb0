package policy

import (
	"bytes"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
)

const costOfEvaluation = 50

// customWork is what the custom rules share while they judge one state.
type customWork struct {
	// The budgets are in CEL's units. Rules that read dependents have one apart, since other
	// tenants decide how many those are, and neighbours is for all releases but the one written.
	cost, dependents, neighbours budget
	// written is the written release as custom rules see it, which is decoded once however large it is.
	written manifest
}

func newCustomWork() *customWork {
	return &customWork{
		cost:       budget{perWrite: 2 * celrule.MaxCost, inCheck: 5 * celrule.MaxCost},
		dependents: budget{perWrite: celrule.MaxCost, inCheck: 5 * celrule.MaxCost},
		neighbours: budget{perWrite: celrule.MaxCost},
	}
}

func customRule(owner *Policy, source CustomRule, compiled *celrule.Expression, work *customWork) rule {
	return rule{
		Rule:  Rule{ID: source.Name, Direct: Off, Batch: Off},
		owner: owner, readsSource: compiled.Uses["source"],
		check: func(in input) []Finding { return in.evaluate(owner.name, source, compiled, work) },
		reach: func(st *state, r *graph.Release) []*graph.Release {
			previous := st.before.Graph.Release(r.ID)
			if previous == r || previous != nil && r.Manifest != nil && bytes.Equal(previous.Manifest, r.Manifest) {
				return nil
			}
			var others []*graph.Release
			if compiled.Uses["dependencies"] {
				others = st.Graph.Dependents(r.ID)
			}
			if compiled.Uses["dependents"] {
				others = append(others, st.existing(r.Needs())...)
				if previous != nil {
					others = append(others, st.existing(previous.Needs())...)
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
func (st *state) existing(ids []graph.ID) []*graph.Release {
	releases := make([]*graph.Release, len(ids))
	for i, id := range ids {
		releases[i] = st.Graph.Release(id)
	}
	return slices.DeleteFunc(releases, func(r *graph.Release) bool { return r == nil })
}
