package claims

import (
	"iter"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// maxRivals bounds how many claims of a version or a range count for one object.
const maxRivals = 8

// Outcomes yields g as the claims that Walk returned could leave it. Each outcome has all their
// edges. An object has only one version, so rival claims on it go into an outcome each.
func Outcomes(g *graph.Graph, pending []Claim) iter.Seq[*graph.Graph] {
	return func(yield func(*graph.Graph) bool) {
		withEdges := g.Fork()
		turns, rivals := make([][]Claim, maxRivals), map[graph.Ref]int{}
		for _, c := range pending {
			if len(c.Edges) > 0 {
				withEdges.Put(c.applyTo(withEdges.Get(c.Object)))
			} else if turn := rivals[c.Object]; turn < maxRivals {
				turns[turn] = append(turns[turn], c)
				rivals[c.Object]++
			}
		}
		for turn, claims := range turns {
			if turn > 0 && len(claims) == 0 {
				return
			}
			outcome := withEdges.Fork()
			for _, c := range claims {
				outcome.Put(c.applyTo(outcome.Get(c.Object)))
			}
			if !yield(outcome) {
				return
			}
		}
	}
}

// applyTo returns a copy of an object, which may be nil, with what is claimed.
func (c Claim) applyTo(stored graph.Object) graph.Object {
	if isSource(c.Object.Kind) {
		return &graph.Source{Node: graph.Node{ID: c.Object.ID}, Kind: c.Object.Kind, Version: graph.DeclareRange(c.Version)}
	}
	entries := c.entries(stored)
	if c.Object.Kind == graph.KindKustomization {
		return &graph.Kustomization{Node: graph.Node{ID: c.Object.ID, Dependencies: entries}}
	}
	release := graph.Release{Node: graph.Node{ID: c.Object.ID}}
	if stored, ok := stored.(*graph.Release); ok {
		release = *stored
	}
	release.Dependencies, release.Terminating = entries, release.Terminating || c.Deletes
	if c.ChartRef.Kind != "" {
		release.ChartRef = &c.ChartRef
	} else if c.Version != "" {
		release.Version, release.ChartRef = graph.DeclareRange(c.Version), nil
	}
	return &release
}

func (c Claim) entries(stored graph.Object) (entries []graph.Edge) {
	if stored != nil {
		entries = slices.Clone(stored.Common().Dependencies)
	}
	for i, d := range entries {
		if _, replaced := c.Needs[d.ID]; replaced {
			entries[i].Range = nil
		}
	}
	for _, id := range c.Edges {
		entries = append(entries, graph.Dependency(c.Object.Kind, id, ""))
	}
	for id, ranges := range c.Needs {
		entries = append(entries, graph.Dependency(c.Object.Kind, id, ""))
		for _, text := range ranges {
			parsed, _ := graph.ParseRange(text) // Text that is no range asks for nothing.
			entries = append(entries, graph.Edge{Ref: c.sibling(id), Reason: graph.DependsOn, Range: parsed})
		}
	}
	return entries
}
