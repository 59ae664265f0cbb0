package claims

import (
	"context"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
)

// Walk reads, live, every object that a claim's edges lead to through stored
// edges and earlier claims. It returns the claims on the way that are not dead.
// The view must have been made after earlier was read.
func Walk(ctx context.Context, view *cluster.View, own Claim, earlier []Claim) ([]Claim, error) {
	byID := map[graph.ID][]Claim{}
	for _, c := range earlier {
		if c.Object.Kind == own.Object.Kind {
			byID[c.Object.ID] = append(byID[c.Object.ID], c)
		}
	}
	// Each round reads all that the cache expects to be on the way, so a deep
	// graph takes no more rounds than a flat one unless the cache is behind.
	for {
		reached, pending := reach(view, own, byID)
		unread := view.Unread(reached)
		if len(unread) == 0 {
			return pending, nil
		}
		if err := view.Read(ctx, unread); err != nil {
			return nil, err
		}
	}
}

func reach(view *cluster.View, own Claim, claims map[graph.ID][]Claim) (reached []graph.Ref, pending []Claim) {
	seen := map[graph.ID]bool{own.Object.ID: true}
	for queue := slices.Clone(own.Edges); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		reached = append(reached, own.sibling(id))
		o := view.Get(own.sibling(id))
		if o != nil {
			for _, d := range graph.DependenciesOf(o.Node) {
				queue = append(queue, d.ID)
			}
		}
		for _, c := range claims[id] {
			if !c.deadBy(o) {
				pending = append(pending, c)
				queue = append(queue, c.Edges...)
			}
		}
	}
	return reached, pending
}

// Assume returns g as it would be with the claimed edges.
func Assume(g *graph.Graph, pending []Claim) *graph.Graph {
	g = g.Fork()
	for _, c := range pending {
		stored := g.Get(c.Object)
		entries := slices.Clone(graph.DependenciesOf(stored))
		for _, id := range c.Edges {
			entries = append(entries, graph.Dependency{ID: id})
		}
		if c.Object.Kind == graph.KindKustomization {
			g.Put(&graph.Kustomization{ID: c.Object.ID, Dependencies: entries})
			continue
		}
		release := graph.Release{ID: c.Object.ID}
		if stored, ok := stored.(*graph.Release); ok {
			release = *stored
		}
		release.Dependencies = entries
		g.Put(&release)
	}
	return g
}
