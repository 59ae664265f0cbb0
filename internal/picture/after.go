package picture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// A release may be after thousands. Of each, the nearest minAfter count, or its share of afterInAll if that is more.
const minAfter, afterInAll = 50, 1_000_000

func afterLimit(releases int) int { return max(minAfter, afterInAll/max(1, releases)) }

// holder names the Kustomization that waits for the release which an arrow points to.
func (n Need) holder() graph.Ref { return n.Via[len(n.Via)-1] }

// After tells an order that Kustomizations impose from a release's own entry.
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
	names := make([]string, len(via))
	for i, ref := range via {
		if names[i] = ref.ID.String(); ref.Kind == waits.KindAPI {
			names[i] = "CustomResourceDefinition/" + names[i]
		} else if ref.Kind != graph.KindKustomization {
			names[i] = string(ref.Kind) + "/" + names[i]
		}
	}
	return names
}

// byHolder groups the arrows that Kustomizations impose, in the order in which their holders first appear.
func byHolder(needs []Need) (groups [][]Need) {
	index := map[graph.Ref]int{}
	for _, n := range needs {
		if !n.After() {
			continue
		}
		i, known := index[n.holder()]
		if !known {
			i, index[n.holder()], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], n)
	}
	return groups
}

// bundle is the releases that are all after the same ones, through one Kustomization.
type bundle struct {
	needs []Need
	users []int
}

// bundled returns the cluster as it is drawn. Where many releases are after many others, the
// arrows pass through a box for the Kustomization, so that they add up and do not multiply.
// An order that is implied and is no release's own entry is left out.
func (c Cluster) bundled() Cluster {
	c.Releases = slices.Clone(c.Releases)
	waves := map[graph.ID]int{}
	var bundles []*bundle
	known := map[string]*bundle{}
	for i := range c.Releases {
		r := &c.Releases[i]
		waves[r.ID] = r.Wave
		r.Needs = slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.After() && n.Implied })
		for _, needs := range byHolder(r.Needs) {
			if len(needs) < 2 || needs[0].holder().Kind == waits.KindAPI || slices.ContainsFunc(needs, func(n Need) bool { return n.Faulty }) {
				continue
			}
			var key strings.Builder
			key.WriteString(needs[0].holder().String())
			for _, n := range needs {
				key.WriteString("\n" + n.Namespace + "/" + n.Name)
			}
			if known[key.String()] == nil {
				known[key.String()] = &bundle{needs: needs}
				bundles = append(bundles, known[key.String()])
			}
			known[key.String()].users = append(known[key.String()].users, i)
		}
	}
	for _, b := range bundles {
		if len(b.users)*len(b.needs) > len(b.users)+len(b.needs) {
			c.Junctions = append(c.Junctions, c.join(b, waves))
		}
	}
	return c
}

// join returns a bundle's box, and points its releases to that. waves has every box so far.
func (c Cluster) join(b *bundle, waves map[graph.ID]int) Release {
	holder := b.needs[0].holder()
	box := Release{ID: graph.ID{Namespace: string(holder.Kind) + " " + holder.Namespace, Name: holder.Name}, Junction: true}
	for n := 2; ; n++ {
		if _, taken := waves[box.ID]; !taken {
			break
		}
		box.Name = fmt.Sprintf("%s (%d)", holder.Name, n)
	}
	for _, n := range b.needs {
		box.Wave, box.Needs = max(box.Wave, waves[n.ID]), append(box.Needs, Need{ID: n.ID, Via: []graph.Ref{holder}})
	}
	waves[box.ID] = box.Wave
	through := func(n Need) bool { return n.After() && n.holder() == holder }
	for _, i := range b.users {
		r := &c.Releases[i]
		via := r.Needs[slices.IndexFunc(r.Needs, through)].Via
		r.Needs = append(slices.DeleteFunc(r.Needs, through), Need{ID: box.ID, Via: via})
	}
	return box
}
