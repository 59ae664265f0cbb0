package picture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// A release may be after thousands of others. Each gets an equal share of afterInAll entries, and at least the nearest minAfter.
const minAfter, afterInAll = 50, 1_000_000

func afterLimit(releases int) int { return max(minAfter, afterInAll/max(1, releases)) }

// holder names the Kustomization that waits for the release which an arrow points to.
func (n Need) holder() graph.Ref { return n.Via[len(n.Via)-1] }

// After reports whether Kustomizations impose the arrow, rather than a release's own entry.
func (n Need) After() bool { return len(n.Via) > 0 }

// Way names the Kustomizations that impose an order.
func (n Need) Way() string {
	if !n.After() {
		return ""
	}
	return "via " + strings.Join(wayOf(n.Via), " → ")
}

// wayOf names a Kustomization by its ID, and any other kind as Kind/namespace/name.
func wayOf(via []graph.Ref) []string {
	return lists.Map(via, func(ref graph.Ref) string {
		switch ref.Kind {
		case graph.KindKustomization:
			return ref.ID.String()
		case waits.KindAPI:
			return "CustomResourceDefinition/" + ref.ID.String()
		}
		return string(ref.Kind) + "/" + ref.ID.String()
	})
}

// byHolder groups the arrows that Kustomizations impose, in the order in which their holders first appear.
func byHolder(needs []Need) [][]Need {
	return lists.GroupBy(slices.DeleteFunc(slices.Clone(needs), func(n Need) bool { return !n.After() }), Need.holder)
}

// bundle is the arrows of one release that pass through one Kustomization.
type bundle struct {
	user  *Release
	needs []Need
}

// key is equal for the bundles that can share a box.
func (b bundle) key() string {
	return b.needs[0].holder().String() + "\n" + strings.Join(lists.Map(b.needs, Need.String), "\n")
}

// bundled returns the cluster as it is drawn. Where many releases are after many others, the
// arrows pass through a box for the Kustomization, so that they add up and do not multiply.
// An order that is implied and is no release's own entry is left out.
func (c Cluster) bundled() Cluster {
	c.Releases = slices.Clone(c.Releases)
	waves := map[graph.ID]int{}
	var bundles []bundle
	for i := range c.Releases {
		r := &c.Releases[i]
		waves[r.ID] = r.Wave
		r.Needs = slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.After() && n.Implied })
		for _, needs := range byHolder(r.Needs) {
			if len(needs) > 1 && needs[0].holder().Kind != waits.KindAPI && !slices.ContainsFunc(needs, func(n Need) bool { return n.Faulty }) {
				bundles = append(bundles, bundle{r, needs})
			}
		}
	}
	for _, alike := range lists.GroupBy(bundles, bundle.key) {
		if users, needs := len(alike), len(alike[0].needs); users*needs > users+needs {
			c.Junctions = append(c.Junctions, join(alike, waves))
		}
	}
	return c
}

// join returns the box that some bundles share, and points their releases to it. waves has every box so far.
func join(bundles []bundle, waves map[graph.ID]int) Release {
	holder := bundles[0].needs[0].holder()
	box := Release{ID: graph.ID{Namespace: string(holder.Kind) + " " + holder.Namespace, Name: holder.Name}, Junction: true}
	for n := 2; ; n++ {
		if _, taken := waves[box.ID]; !taken {
			break
		}
		box.Name = fmt.Sprintf("%s (%d)", holder.Name, n)
	}
	for _, n := range bundles[0].needs {
		box.Wave, box.Needs = max(box.Wave, waves[n.ID]), append(box.Needs, Need{ID: n.ID, Via: []graph.Ref{holder}})
	}
	waves[box.ID] = box.Wave
	through := func(n Need) bool { return n.After() && n.holder() == holder }
	for _, b := range bundles {
		b.user.Needs = append(slices.DeleteFunc(b.user.Needs, through), Need{ID: box.ID, Via: b.needs[0].Via})
	}
	return box
}
