package load

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// BaseOf returns what the cluster was among the clusters of an earlier commit:
// the one with its path, or one that is gone and that it resembles. If there is
// none, it returns an empty one and false.
func (c *Cluster) BaseOf(now, before []*Cluster) (base *Cluster, found bool) {
	if i := slices.IndexFunc(before, c.samePath); i >= 0 {
		return before[i], true
	}
	if c.Home != nil {
		home, _ := c.Home.BaseOf(now, before)
		for _, remote := range home.Remotes {
			if strings.TrimPrefix(remote.Path, home.Path) == strings.TrimPrefix(c.Path, c.Home.Path) {
				return remote, true
			}
		}
	} else if was := c.nearest(unmatched(before, now)); was != nil && was.nearest(unmatched(now, before)) == c {
		return was, true
	}
	return &Cluster{Path: c.Path, Graph: graph.New()}, false
}

func (c *Cluster) samePath(other *Cluster) bool { return c.Path == other.Path }

func unmatched(these, others []*Cluster) []*Cluster {
	return slices.DeleteFunc(slices.Clone(these), func(c *Cluster) bool { return c.Home != nil || slices.ContainsFunc(others, c.samePath) })
}

// nearest returns the candidate that resembles c more than any other does, or nil.
func (c *Cluster) nearest(candidates []*Cluster) (best *Cluster) {
	most := 0.0
	for _, other := range candidates {
		switch score := c.resemblance(other); {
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
func (c *Cluster) resemblance(other *Cluster) (score float64) {
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindRelease} {
		ours, theirs := c.names(kind), other.names(kind)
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
func (c *Cluster) names(kind graph.Kind) map[graph.ID]bool {
	names := map[graph.ID]bool{}
	for ref := range c.Manifests {
		if ref.Kind == kind && ref.Name != layout.Bootstrap {
			names[ref.ID] = true
		}
	}
	return names
}
