package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

const (
	maxDepth          = "max-depth"
	longestChainShown = 16
)

func maxDepthRule() rule {
	return rule{
		Rule: Rule{
			ID:      maxDepth,
			Summary: "a chain of dependencies with more releases than max",
			Explanation: "The release heads a longer chain of dependencies than the policy allows. Each link of a chain adds a " +
				"wait to every bootstrap and upgrade. A release with no dependencies has depth 1.",
			Direct: Off, Batch: Off,
		},
		check: tooDeep,
		reach: func(x *run, r *graph.Release) []*graph.Release {
			previous := x.before.Graph.Release(r.ID)
			inUse := slices.ContainsFunc(x.Policies, func(p *Policy) bool { return p.rules[maxDepth].Max > 0 })
			if !inUse || previous != nil && slices.Equal(previous.Needs(), r.Needs()) {
				return nil
			}
			return x.existing(x.Graph.Downstream(r.ID))
		},
	}
}

func tooDeep(in input) []Finding {
	var deepest graph.Edge
	depth := 1
	for _, d := range in.dependencies() {
		if through := 1 + in.chainFrom(d.ID).depth; through > depth && d.ID != in.release.ID {
			deepest, depth = d, through
		}
	}
	if depth <= in.config.Max {
		return nil
	}
	path := []graph.ID{in.release.ID, deepest.ID}
	for len(path) < min(depth, max(longestChainShown, in.config.Max+1)) {
		path = append(path, in.chains[path[len(path)-1]].next)
	}
	shown := in.path(in.release, path[:min(len(path), longestChainShown)], longestChainShown)
	if depth > longestChainShown {
		shown += " -> ..."
	}
	f := in.finding(deepest.Field+"/name",
		fmt.Sprintf("%s heads a chain of %d releases, and the most allowed is %d: %s", in.release.ID, depth, in.config.Max, shown),
		"remove a dependency from this chain")
	f.grounds, f.Causes = path, in.edgePlaces(path)
	return []Finding{f}
}

// chain is the first link of the longest chain from a release.
type chain struct {
	depth int
	next  graph.ID
}

func (x *run) chainFrom(id graph.ID) chain {
	if c, known := x.chains[id]; known {
		return c
	}
	r := x.Graph.Release(id)
	if r == nil {
		return chain{}
	}
	if x.chains == nil {
		x.chains = map[graph.ID]chain{}
	}
	x.chains[id] = chain{} // The edge that closes a cycle adds nothing.
	longest := chain{depth: 1}
	for _, next := range r.Needs() {
		if depth := 1 + x.chainFrom(next).depth; depth > longest.depth {
			longest = chain{depth, next}
		}
	}
	x.chains[id] = longest
	return longest
}
