package load

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// BaseOf returns what the cluster was among the clusters of an earlier commit:
// the one with its path, or one that is gone and that it resembles. If there is
// none, it returns an empty one and false.
func BaseOf(c *repo.Cluster, now, before []*repo.Cluster) (base *repo.Cluster, found bool) {
	if i := slices.IndexFunc(before, samePath(c)); i >= 0 {
		return before[i], true
	}
	if c.Home != nil {
		home, _ := BaseOf(c.Home, now, before)
		for _, remote := range home.Remotes {
			if strings.TrimPrefix(remote.Path, home.Path) == strings.TrimPrefix(c.Path, c.Home.Path) {
				return remote, true
			}
		}
	} else if was := nearest(c, unmatched(before, now)); was != nil && nearest(was, unmatched(now, before)) == c {
		return was, true
	}
	return &repo.Cluster{Path: c.Path, Graph: graph.New(), Inventory: &inventory.Cluster{}}, false
}

func samePath(c *repo.Cluster) func(*repo.Cluster) bool {
	return func(other *repo.Cluster) bool { return c.Path == other.Path }
}

func unmatched(these, others []*repo.Cluster) []*repo.Cluster {
	return slices.DeleteFunc(slices.Clone(these), func(c *repo.Cluster) bool { return c.Home != nil || slices.ContainsFunc(others, samePath(c)) })
}

// nearest returns the candidate that resembles c more than any other does, or nil.
func nearest(c *repo.Cluster, candidates []*repo.Cluster) (best *repo.Cluster) {
	most := 0.0
	for _, other := range candidates {
		switch score := resemblance(c, other); {
		case score > most:
			best, most = other, score
		case score == most:
			best = nil
		}
	}
	return best
}

// resemblance is 0 unless two clusters share half of their Kustomizations and
// half of their releases, and grows with both shares.
func resemblance(c, other *repo.Cluster) (score float64) {
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindRelease} {
		ours, theirs := names(c, kind), names(other, kind)
		shared, larger := 0, max(len(ours), len(theirs))
		for id := range ours {
			if theirs[id] {
				shared++
			}
		}
		if 2*shared < larger {
			return 0
		}
		score += float64(shared) / float64(max(1, larger))
	}
	return score
}

// names leaves out flux-system, which every cluster has.
func names(c *repo.Cluster, kind graph.Kind) map[graph.ID]bool {
	names := map[graph.ID]bool{}
	for o := range c.Graph.All() {
		if ref := o.Ref(); ref.Kind == kind && ref.Name != layout.Bootstrap {
			names[ref.ID] = true
		}
	}
	return names
}
