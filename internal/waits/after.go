package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// After is a release that must be Ready before another can be applied.
type After struct {
	graph.ID
	// Via lists the Kustomizations, ResourceSets and parent releases on a shortest way:
	// from the one that applies the later release to the one that waits for this one.
	// Several Afters may share it.
	Via []graph.Ref
}

// After returns, sorted, the releases that must be Ready before id can be
// applied, whatever its own dependsOn says. In a chain of Kustomizations their
// number grows with the cluster, so it returns the nearest limit of them, and
// whether there are more. Its time grows with the waits that it passes.
func (w *Waits) After(id graph.ID, limit int) (after []After, more bool) {
	return w.after(id, limit, false)
}

// DirectlyAfter is After without the releases that lie behind a Kustomization
// that waits for a release of its own: that release is after them in turn. It is for drawing.
func (w *Waits) DirectlyAfter(id graph.ID, limit int) (after []After, more bool) {
	return w.after(id, limit, true)
}

func (w *Waits) after(id graph.ID, limit int, direct bool) (after []After, more bool) {
	i, known := w.numbers[graph.Ref{Kind: graph.KindRelease, ID: id}]
	if !known || len(w.nodes[w.objects[i].stored].edges) == 0 {
		return nil, false
	}
	// Of several appliers the first to get there stores it, so only what holds them all counts.
	appliers := w.nodes[w.objects[i].stored].edges
	held := map[int32]int{}
	for _, e := range appliers[1:] {
		w.walk([]int32{e.to}, w.holding(false), func(n int32) bool {
			held[n]++
			return true
		})
	}
	ways := map[int32][]graph.Ref{}
	w.walk([]int32{appliers[0].to}, w.holding(direct && len(appliers) == 1), func(n int32) bool {
		if o := w.owner(n); n == o.ready && o.ref.Kind == graph.KindRelease && o.exists && o.ref.ID != id && held[n] == len(appliers)-1 {
			if more = len(after) >= limit; more {
				return false
			}
			from := w.search.from[n]
			if ways[from] == nil {
				ways[from] = w.wayTo(from)
			}
			after = append(after, After{o.ref.ID, ways[from]})
		}
		return true
	})
	slices.SortFunc(after, func(a, b After) int { return a.Compare(b.ID) })
	return after, more
}

// holding reads the edges that must all be met, and ends at a release that is waited for.
func (w *Waits) holding(direct bool) edgeFilter {
	return func(from int32, e edge) int32 {
		switch o := w.owner(from); {
		case from == o.stored && len(w.nodes[from].edges) > 1:
			return nowhere
		case e.reason == 0 && (from == o.ready && o.ref.Kind == graph.KindRelease || direct && w.waitsForOwnRelease(from)):
			return nowhere
		}
		return w.ordering(from, e, w.target(e))
	}
}

// ordering leaves out a release's references: they hold up its install, which is no order among releases.
func (w *Waits) ordering(from int32, e edge, to int32) int32 {
	if e.reason > graph.EarlierStep && w.owner(from).ref.Kind == graph.KindRelease {
		return nowhere
	}
	return to
}

// waitsForOwnRelease reports whether a node waits for a release that only the node before it applies.
func (w *Waits) waitsForOwnRelease(n int32) bool {
	return slices.ContainsFunc(w.nodes[n].edges, func(e edge) bool {
		o := w.owner(e.to)
		appliers := w.nodes[o.stored].edges
		return o.ref.Kind == graph.KindRelease && o.exists && e.to == o.ready && !e.lax && len(appliers) == 1 && appliers[0].to == n-1
	})
}

// ChangesAfter reports whether, in a cluster that is running, one commit's
// change to an object is held back until its change to a release is Ready. That
// takes a chain of dependsOn within one source and with no readyExpr, or the steps of a ResourceSet.
func (w *Waits) ChangesAfter(object graph.Ref, release graph.ID) bool {
	later, known := w.numbers[object]
	earlier, alsoKnown := w.numbers[graph.Ref{Kind: graph.KindRelease, ID: release}]
	if !known || !alsoKnown {
		return false
	}
	target := w.objects[earlier]
	read := func(from int32, e edge) int32 {
		// A check on what another object applies may pass before that has changed.
		if e.fresh || e.to == target.ready && slices.ContainsFunc(w.nodes[target.stored].edges, func(by edge) bool { return by.to == from-1 }) {
			return e.to
		}
		return nowhere
	}
	appliers := w.nodes[w.objects[later].stored].edges
	return len(appliers) > 0 && !slices.ContainsFunc(appliers, func(e edge) bool {
		return w.walk([]int32{e.to}, read, func(n int32) bool { return n != target.ready })
	})
}

// Holds reports whether any of some objects may be unable to become Ready before another is.
func (w *Waits) Holds(earlier graph.Ref, later ...graph.Ref) bool {
	var starts []int32
	for _, ref := range later {
		if i, known := w.numbers[ref]; known {
			starts = append(starts, w.objects[i].ready)
		}
	}
	i, known := w.numbers[earlier]
	return known && !w.walk(starts, w.everyEdge, func(n int32) bool { return n != w.objects[i].ready })
}

// search is the state of the latest walk. It is kept, since there is a walk for each release.
type search struct {
	// from has the node that each was reached from, where round has the number of the walk.
	from, round, queue []int32
	rounds             int32
}

// walk visits the nodes that starts lead to, nearest first, until visit returns false. It reports whether it got to the end.
func (w *Waits) walk(starts []int32, read edgeFilter, visit func(n int32) bool) bool {
	s := &w.search
	if s.rounds++; s.from == nil {
		s.from, s.round = make([]int32, len(w.nodes)), make([]int32, len(w.nodes))
	}
	s.queue = append(s.queue[:0], starts...)
	for _, start := range starts {
		s.from[start], s.round[start] = nowhere, s.rounds
	}
	for i := 0; i < len(s.queue); i++ {
		n := s.queue[i]
		for _, e := range w.nodes[n].edges {
			if to := read(n, e); to != nowhere && s.round[to] != s.rounds {
				s.from[to], s.round[to], s.queue = n, s.rounds, append(s.queue, to)
				if !visit(to) {
					return false
				}
			}
		}
	}
	return true
}

// wayTo returns the appliers that the latest walk passed on its way to a node.
func (w *Waits) wayTo(n int32) (way []graph.Ref) {
	for ; n != nowhere; n = w.search.from[n] {
		if o := w.owner(n); o.applies && (len(way) == 0 || way[len(way)-1] != o.ref) {
			way = append(way, o.ref)
		}
	}
	slices.Reverse(way)
	return way
}
