package claims

import (
	"context"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
)

// Walk reads, live, every release that a claim's edges lead to through stored
// edges and earlier claims. It returns the claims on the way that are not dead.
// The view must have been made after earlier was read.
func Walk(ctx context.Context, view *cluster.View, own Claim, earlier []Claim) ([]Claim, error) {
	byRelease := map[graph.ID][]Claim{}
	for _, c := range earlier {
		byRelease[c.Release] = append(byRelease[c.Release], c)
	}
	// Each round reads all that the cache expects to be on the way, so a deep
	// graph takes no more rounds than a flat one unless the cache is behind.
	for {
		reached, pending := reach(view, own, byRelease)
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
	seen := map[graph.ID]bool{own.Release: true}
	for queue := slices.Clone(own.Edges); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		reached = append(reached, releaseRef(id))
		o := view.Get(releaseRef(id))
		if r := o.Release(); r != nil {
			queue = append(queue, r.Needs()...)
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
		release := graph.Release{ID: c.Release}
		if stored := g.Release(c.Release); stored != nil {
			release = *stored
			release.Dependencies = slices.Clone(stored.Dependencies)
		}
		for _, id := range c.Edges {
			release.Dependencies = append(release.Dependencies, graph.Dependency{ID: id})
		}
		g.Put(&release)
	}
	return g
}
