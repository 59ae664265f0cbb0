package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

const (
	maxDepth      = "max-depth"
	maxChainShown = 16
)

var maxDepthRule = &Rule{
	ID:      maxDepth,
	Summary: "a chain of dependencies with more releases than max",
	Explanation: "The release heads a chain of more than max releases, and each adds a wait to every bootstrap. Remove a " +
		"dependency.",
	Direct: Off, Batch: Off,
	check: tooDeep,
	reach: func(st *state, r *graph.Release) []*graph.Release {
		previous := st.before.Graph.Release(r.ID)
		inUse := slices.ContainsFunc(st.Policies, func(p *Policy) bool { return p.rules[maxDepth].Max > 0 })
		if !inUse || previous != nil && slices.Equal(previous.Needs(), r.Needs()) {
			return nil
		}
		return st.existing(st.Graph.Downstream(r.ID))
	},
}

func tooDeep(in input) []Finding {
	if in.chains == nil {
		in.chains = chains{}
	}
	var deepest graph.Edge
	depth := 1
	for _, d := range in.dependencies() {
		if through := 1 + in.chains.from(in.Graph, d.ID).depth; through > depth && d.ID != in.release.ID {
			deepest, depth = d, through
		}
	}
	if depth <= in.config.Max {
		return nil
	}
	path := []graph.ID{in.release.ID, deepest.ID}
	for len(path) < min(depth, max(maxChainShown, in.config.Max+1)) {
		path = append(path, in.chains[path[len(path)-1]].next)
	}
	shown := in.path(in.release, path[:min(len(path), maxChainShown)], maxChainShown)
	if depth > maxChainShown {
		shown += " -> ..."
	}
	f := in.finding(deepest.Field+"/name",
		fmt.Sprintf("%s heads a chain of %d releases, and the most allowed is %d: %s", in.release.ID, depth, in.config.Max, shown),
		"remove a dependency from this chain")
	f.RestsOn, f.Causes = path, edgePlaces(in.state, path)
	return []Finding{f}
}

// chain is the first link of the longest chain from a release.
type chain struct {
	depth int
	next  graph.ID
}

// chains has the chain from each release seen so far.
type chains map[graph.ID]chain

func (known chains) from(g *graph.Graph, id graph.ID) chain {
	if c, ok := known[id]; ok {
		return c
	}
	r := g.Release(id)
	if r == nil {
		return chain{}
	}
	known[id] = chain{} // The edge that closes a cycle adds nothing.
	longest := chain{depth: 1}
	for _, next := range r.Needs() {
		if depth := 1 + known.from(g, next).depth; depth > longest.depth {
			longest = chain{depth, next}
		}
	}
	known[id] = longest
	return longest
}
