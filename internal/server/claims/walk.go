package claims

import (
	"context"
	"fmt"
	"maps"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
)

// maxAbsent bounds the work of a walk. The cache limits how many objects it can reach, but each may name 512 that do not exist.
const maxAbsent = 10_000

// Walk reads, live, every object that could make up a fault with a claim, and returns the
// earlier claims on those that are not dead. The view must have been made after earlier was read.
func Walk(ctx context.Context, view *cluster.View, own Claim, earlier []Claim) ([]Claim, error) {
	byObject := map[graph.Ref][]Claim{}
	for _, c := range earlier {
		byObject[c.Object] = append(byObject[c.Object], c)
	}
	// Each round reads all that the cache expects to be on the way, so a deep
	// graph takes no more rounds than a flat one unless the cache is behind.
	for {
		w := &walk{view: view, own: own, earlier: earlier, byObject: byObject, seen: map[graph.Ref]bool{own.Object: true}}
		if err := w.followEdges(); err != nil {
			return nil, err
		}
		for id := range own.Needs {
			w.followChart(releaseRef(id))
		}
		if own.ChartRef.Kind != "" {
			w.followChart(own.ChartRef)
		}
		if own.affectsDependents() {
			w.findDependents()
		}
		unread := view.Unread(w.reached)
		if len(unread) == 0 {
			return w.pending, nil
		}
		if err := view.Read(ctx, unread); err != nil {
			return nil, err
		}
	}
}

// walk is one round of Walk. Each pending claim is cut down to the part that it was found by.
type walk struct {
	view     *cluster.View
	own      Claim
	earlier  []Claim
	byObject map[graph.Ref][]Claim

	// seen is followChart's.
	seen    map[graph.Ref]bool
	reached []graph.Ref
	pending []Claim
}

// followEdges goes wherever the new edges lead, through stored and claimed ones.
func (w *walk) followEdges() error {
	seen := map[graph.ID]bool{w.own.Object.ID: true}
	absent := 0
	reach := func(id graph.ID) {
		if ref := w.own.sibling(id); !seen[id] {
			seen[id], w.reached = true, append(w.reached, ref)
			if w.view.Get(ref) == nil {
				absent++
			}
		}
	}
	for _, id := range w.own.Edges {
		reach(id)
	}
	for i := 0; i < len(w.reached); i++ {
		ref := w.reached[i]
		o := w.view.Get(ref)
		if o != nil {
			for _, d := range o.Node.Common().Dependencies {
				reach(d.ID)
			}
		}
		for _, c := range w.byObject[ref] {
			if len(c.Edges) > 0 && !c.deadBy(o) {
				w.pending = append(w.pending, Claim{Object: ref, Time: c.Time, Edges: c.Edges})
				for _, id := range c.Edges {
					reach(id)
				}
			}
		}
		if absent > maxAbsent {
			return fmt.Errorf("they lead to over %d objects that do not exist", maxAbsent)
		}
	}
	return nil
}

// followChart goes to a release or a source, and on to whatever declares its version.
func (w *walk) followChart(ref graph.Ref) {
	if ref.Kind == "" || w.seen[ref] {
		return
	}
	w.seen[ref] = true
	w.reached = append(w.reached, ref)
	w.followChart(w.storedChartRef(ref))
	for _, c := range w.byObject[ref] {
		if c.affectsDependents() && !c.deadBy(w.view.Get(ref)) {
			w.pending = append(w.pending, Claim{Object: ref, Time: c.Time, Version: c.Version, ChartRef: c.ChartRef, Deletes: c.Deletes})
			w.followChart(c.ChartRef)
		}
	}
}

func (w *walk) storedChartRef(ref graph.Ref) (chartRef graph.Ref) {
	if o := w.view.Get(ref); o != nil {
		_, chartRef = chartOf(o.Node)
	}
	return chartRef
}

// findDependents goes to the releases that have claimed a need of the written release, or of
// a user of the written source. The cache has the other dependents: see maxCacheLag.
func (w *walk) findDependents() {
	affected := map[graph.ID]bool{w.own.Object.ID: w.own.Object.Kind == graph.KindRelease}
	for _, c := range w.earlier {
		if c.ChartRef == w.own.Object {
			affected[c.Object.ID] = true
			w.meet(c, Claim{ChartRef: c.ChartRef})
		}
	}
	for _, c := range w.earlier {
		needs := maps.Clone(c.Needs)
		maps.DeleteFunc(needs, func(id graph.ID, _ []string) bool {
			return !affected[id] && w.storedChartRef(releaseRef(id)) != w.own.Object
		})
		if len(needs) > 0 && c.Object != w.own.Object {
			w.meet(c, Claim{Needs: needs})
		}
	}
}

// meet reads the object of a claim, unless the view has what became of it, and counts a part of the claim if it is not dead.
func (w *walk) meet(c, part Claim) {
	o := w.view.Get(c.Object)
	if c.deadByCached(o) {
		return
	}
	w.reached = append(w.reached, c.Object)
	if !c.deadBy(o) {
		part.Object, part.Time = c.Object, c.Time
		w.pending = append(w.pending, part)
	}
}
