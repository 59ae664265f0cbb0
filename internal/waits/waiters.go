package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Waiters returns, sorted, the releases that are not installed before id is Ready, directly or by way of others: the nearest limit of them.
func (w *Waits) Waiters(id graph.ID, limit int) (waiters []graph.ID) {
	i, known := w.numbers[graph.Ref{Kind: graph.KindRelease, ID: id}]
	if !known {
		return nil
	}
	if w.waitedBy == nil {
		w.waitedBy = make([][]int32, len(w.nodes))
		for from, n := range w.nodes {
			for _, e := range n.edges {
				w.waitedBy[w.target(e)] = append(w.waitedBy[w.target(e)], int32(from))
			}
		}
	}
	seen := map[int32]bool{}
	for queue := []int32{w.objects[i].ready}; len(queue) > 0 && len(waiters) < limit; queue = queue[1:] {
		if o := w.owner(queue[0]); o.ref.Kind == graph.KindRelease && o.exists && queue[0] == o.stored+1 && o.ref.ID != id {
			waiters = append(waiters, o.ref.ID)
		}
		for _, n := range w.waitedBy[queue[0]] {
			if !seen[n] {
				seen[n], queue = true, append(queue, n)
			}
		}
	}
	slices.SortFunc(waiters, graph.ID.Compare)
	return waiters
}
