package picture

import (
	"math/big"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/internal/waits"
	"github.com/helmlatch/helmlatch/policy"
)

// Input is what is known of one cluster.
type Input struct {
	Path     string
	Graph    *graph.Graph
	Findings []policy.Finding
	// Live is nil for a cluster that was read from files.
	Live *rollout.Snapshot
	// Changes is what the step from a base commit does.
	Changes []plan.Change
	// Focus limits the picture to these releases, what they need and what needs them.
	Focus []graph.ID
}

// New works out what a picture shows.
func New(in Input) Cluster {
	g, allWaits := in.Graph, waits.New(in.Graph)
	releases := g.Releases()
	after, cut := make(map[graph.ID][]waits.After, len(releases)), map[graph.ID]bool{}
	for _, r := range releases {
		after[r.ID], cut[r.ID] = allWaits.DirectlyAfter(r.ID, afterLimit(len(releases)))
	}
	users := allWaits.OrderByInventories(g)
	for id, providers := range users {
		after[id] = withProviders(after[id], providers)
	}
	shown := around(in.Focus, releases, after)
	hidden := func(id graph.ID) bool { return len(in.Focus) > 0 && !shown[id] }
	findings := map[graph.ID][]policy.Finding{}
	for _, f := range in.Findings {
		if f.Object.Kind == graph.KindRelease {
			findings[f.Object.ID] = append(findings[f.Object.ID], f)
		}
		if f.Rule == "cycle" || f.Rule == "missing-dependency" {
			for _, id := range f.Related {
				findings[id] = append(findings[id], f)
			}
		}
	}

	var present []Release
	var absent []graph.ID
	changes := map[graph.ID]plan.Change{}
	for _, change := range in.Changes {
		if changes[change.ID] = change; g.Release(change.ID) == nil && !hidden(change.ID) {
			absent = append(absent, change.ID)
		}
	}
	for wave, ids := range allWaits.Waves() {
		for _, id := range slices.DeleteFunc(ids, hidden) {
			release := g.Release(id)
			r := Release{ID: id, Version: g.Version(release).String(), Wave: wave + 1, Faults: findings[id], Change: changes[id], AfterCut: cut[id]}
			if in.Live != nil {
				r.Live = *in.Live.Release(id)
			}
			for _, to := range slices.DeleteFunc(release.Needs(), hidden) {
				r.Needs = append(r.Needs, need(release, to, findings[id]))
				if g.Release(to) == nil {
					absent = append(absent, to)
				}
			}
			for _, a := range after[id] {
				if !hidden(a.ID) && !release.DependsOn(a.ID) {
					r.Needs = append(r.Needs, Need{ID: a.ID, Via: a.Via})
				}
			}
			present = append(present, r)
		}
	}
	c := Cluster{Path: in.Path, graph: g, waits: allWaits, users: users, focused: len(in.Focus) > 0}
	slices.SortFunc(absent, graph.ID.Compare)
	for _, id := range slices.Compact(absent) {
		c.Releases = append(c.Releases, Release{ID: id, Faults: findings[id], Change: changes[id]})
	}
	c.Releases = append(c.Releases, present...)
	c.markEdges(false)
	c.markEdges(true)
	return c
}

// withProviders adds the releases whose CRDs one uses to those that it is after already.
func withProviders(after, providers []waits.After) []waits.After {
	for _, p := range providers {
		if !slices.ContainsFunc(after, func(a waits.After) bool { return a.ID == p.ID }) {
			after = append(after, p)
		}
	}
	return after
}

// around returns some releases with all that comes before and after them, by either kind of order.
func around(focus []graph.ID, releases []*graph.Release, after map[graph.ID][]waits.After) map[graph.ID]bool {
	if len(focus) == 0 {
		return nil
	}
	order := graph.New()
	for _, r := range releases {
		entries := slices.Clone(r.Dependencies)
		for _, a := range after[r.ID] {
			entries = append(entries, graph.Dependency(graph.KindRelease, a.ID, ""))
		}
		order.Put(&graph.Release{Node: graph.Node{ID: r.ID, Dependencies: entries}})
	}
	shown := map[graph.ID]bool{}
	for _, id := range slices.Concat(focus, order.Upstream(focus...), order.Downstream(focus...)) {
		shown[id] = true
	}
	return shown
}

// need merges a release's entries for one dependency.
func need(r *graph.Release, to graph.ID, findings []policy.Finding) Need {
	n := Need{ID: to}
	var ranges []string
	for _, d := range r.Dependencies {
		if d.ID != to {
			continue
		}
		if d.Range != nil && !slices.Contains(ranges, d.Range.String()) {
			ranges = append(ranges, d.Range.String())
		}
		n.Faulty = n.Faulty || slices.ContainsFunc(findings, func(f policy.Finding) bool {
			return f.Severity == policy.Error && f.Object == r.Ref() && strings.HasPrefix(f.Field+"/", d.Field+"/")
		})
	}
	n.Range = conjunction(ranges)
	return n
}

// conjunction writes ranges that must all hold as one. "||" binds weaker than ",", and the syntax
// has no brackets, so alternatives are multiplied out unless that would run away.
func conjunction(ranges []string) string {
	const maxAlternatives = 32
	product := []string{""}
	for _, r := range ranges {
		var next []string
		for _, left := range product {
			for right := range strings.SplitSeq(r, "||") {
				next = append(next, strings.TrimPrefix(left+", "+strings.TrimSpace(right), ", "))
			}
		}
		if product = next; len(ranges) > 1 && len(product) > maxAlternatives {
			return strings.Join(ranges, " and ")
		}
	}
	return strings.Join(product, " || ")
}

// markEdges marks the edges of cycles as faulty, and those that a longer path repeats as implied.
// Without imposed, it follows and marks only the releases' own entries. With it, it follows all arrows, and marks
// those that Kustomizations impose.
func (c Cluster) markEdges(imposed bool) {
	index := make(map[graph.ID]int, len(c.Releases))
	for i, r := range c.Releases {
		index[r.ID] = i
	}
	// below[i] holds what release i needs through earlier waves. Leaving cycles out of it keeps
	// two edges into a cycle from each being hidden for the other.
	below := make([]big.Int, len(c.Releases))
	for i, r := range c.Releases {
		var indirect big.Int
		for k, n := range r.Needs {
			if n.After() && !imposed {
				continue
			}
			if to := index[n.ID]; c.Releases[to].Wave < r.Wave {
				indirect.Or(&indirect, &below[to])
				below[i].SetBit(&below[i], to, 1)
			} else {
				r.Needs[k].Faulty = true
			}
		}
		below[i].Or(&below[i], &indirect)
		for k, n := range r.Needs {
			if n.After() == imposed {
				r.Needs[k].Implied = indirect.Bit(index[n.ID]) == 1 && n.Range == "" && !n.Faulty
			}
		}
	}
}
