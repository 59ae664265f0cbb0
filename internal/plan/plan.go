// Package plan compares two states of a cluster, and tells what Flux will do on the way from one to the other:
// to each release, and to each object. It judges nothing.
package plan

import (
	"cmp"
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// maxDependents bounds those of one change, since in a chain their sum grows with the square of the releases.
const maxDependents = 1000

// Side is a cluster at one commit. Only Graph is required.
type Side struct {
	Graph     *graph.Graph
	Inventory *inventory.Cluster
	// Charts has those of the releases, if charts are rendered.
	Charts map[graph.ID]Chart
	// Home is the cluster whose Kustomizations apply this one through a kubeConfig.
	Home *Side

	waits   func() *waits.Waits
	objects func() map[key][]*inventory.Object
}

// Chart is what a release's chart gave. It is zero for one that could not be had.
type Chart struct {
	// Name is that of Chart.yaml, and Digest stands for the chart's files.
	Name, Digest string
	// Rendered is set if Objects has what an install makes.
	Rendered bool
	Objects  []*inventory.Object
	// Upgrade renders it as the upgrade to a revision. It may be called from several goroutines.
	Upgrade func(revision int) (objects []*inventory.Object, rendered bool)
	// Unknowns is the same in two commits if the values that are not known are.
	Unknowns string
	// LacksValues is set if those may have any key, and LooksUp if the chart reads the cluster.
	LacksValues, LooksUp bool
}

// The revisions as which the two sides of an upgrade are rendered. Most releases have been upgraded before.
const (
	BaseRevision = 2
	NextRevision = 3
)

// Plan is what a commit does to a cluster. What is unread on either side is not in it.
type Plan struct {
	// Changes is sorted by wave, with the uninstalls last.
	Changes []Change
	// Added has the objects that come, but for hooks, and Deleted those that go. A reinstall has its objects in both.
	Added   []*inventory.Object
	Deleted []Deletion
	// Refused has the updates that the API server refuses.
	Refused []Refusal
	// Unpackaged has the releases whose chart in Git was edited, and that Flux goes on installing as it was.
	Unpackaged []graph.ID

	base, now *Side
	// resumed is set if what the commit has suspended is taken to run.
	resumed bool
	// home is the plan of Side.Home, which only answers questions about owners.
	home *Plan
	// These are filled on first use, since a question about a release may lead to its owners.
	changes   map[graph.ID]*Change
	deleted   map[graph.Ref]*Deletion
	helmSteps map[graph.ID]*helmStep
}

func newPlan(base, now Side, resumed bool) *Plan {
	p := &Plan{base: &base, now: &now, resumed: resumed, changes: map[graph.ID]*Change{}, deleted: map[graph.Ref]*Deletion{}, helmSteps: map[graph.ID]*helmStep{}}
	for _, s := range []*Side{p.base, p.now} {
		s.waits = sync.OnceValue(func() *waits.Waits { return waits.New(s.Graph) })
		s.objects = sync.OnceValue(func() map[key][]*inventory.Object { return s.index(s.Inventory.All()) })
	}
	if base.Home != nil && now.Home != nil {
		p.home = newPlan(*base.Home, *now.Home, resumed)
	}
	return p
}

// Compare may read the files of both sides again. Only one goroutine at a time may use the Plan.
func Compare(base, now Side) *Plan { return compare(base, now, false) }

// Resumed returns the plan for when all that the commit has suspended runs again, or nil if nothing is suspended.
func (p *Plan) Resumed() *Plan {
	for s := p.now; s != nil; s = s.Home {
		if slices.ContainsFunc(s.Graph.Objects(), p.paused) {
			return compare(*p.base, *p.now, true)
		}
	}
	return nil
}

// paused reports whether an object of the commit does nothing, because it is suspended.
func (p *Plan) paused(o graph.Object) bool { return o.Common().Suspended && !p.resumed }

func compare(base, now Side, resumed bool) *Plan {
	p := newPlan(base, now, resumed)
	releases := now.Graph.Releases()
	parallel.Each(len(releases), func(i int) { // Files are read on first use, which is here.
		p.base.whole(releases[i].Ref())
		p.now.whole(releases[i].Ref())
	})
	for _, r := range releases {
		if change := p.Of(r.ID); change != nil {
			p.Changes = append(p.Changes, *change)
		}
		if p.unpackaged(r) {
			p.Unpackaged = append(p.Unpackaged, r.ID)
		}
	}
	p.order()
	for _, old := range base.Graph.Releases() {
		if p.uninstalls(old) && p.successor(old) == nil {
			p.Changes = append(p.Changes, Change{
				ID: old.ID, Action: Uninstall, From: p.base.version(old), Dependents: p.base.waits().Waiters(old.ID, maxDependents),
			})
		}
	}
	p.compareCharts()
	p.compareManifests()
	return p
}

// order gives the changes their waves and dependents.
func (p *Plan) order() {
	if len(p.Changes) == 0 {
		return
	}
	ids := lists.Map(p.Changes, func(c Change) graph.ID { return c.ID })
	waves := map[graph.ID]int{}
	for i, wave := range p.now.waits().Waves(ids...) {
		for _, id := range wave {
			waves[id] = i + 1
		}
	}
	for i, id := range ids {
		p.Changes[i].Wave, p.Changes[i].Dependents = waves[id], p.now.waits().Waiters(id, maxDependents)
	}
	slices.SortStableFunc(p.Changes, func(a, b Change) int { return cmp.Compare(a.Wave, b.Wave) })
}

// whole returns the JSON of an object, or nil.
func (s *Side) whole(ref graph.Ref) []byte {
	if o := s.Inventory.Get(ref); o != nil {
		return o.Whole()
	}
	if r, ok := s.Graph.Get(ref).(*graph.Release); ok {
		return r.Manifest
	}
	return nil
}
