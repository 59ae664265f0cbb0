// Package waits tells what waits for what while a cluster is built: releases, Kustomizations,
// ResourceSets, sources, ConfigMaps, Secrets, namespaces and the providers of APIs. It does no I/O.
package waits

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Stage is how far an object has come in a cluster that is being built.
type Stage uint8

// The stages, in their order.
const (
	// Stored means that the object exists.
	Stored Stage = iota
	// Applied means that it has created what it applies.
	Applied
	Ready
)

// Milestone is an object at a stage.
type Milestone struct {
	graph.Ref
	Stage Stage
	// Step tells apart, from 0, the Applied milestones of a ResourceSet.
	Step int
}

func (m Milestone) compare(other Milestone) int {
	return cmp.Or(m.Compare(other.Ref), cmp.Compare(m.Stage, other.Stage), m.Step-other.Step)
}

// Wait is one milestone's need of another object's. A milestone needs all of
// its waits, except that any one AppliedBy stores an object.
type Wait struct {
	From, To Milestone
	Reason   graph.Reason
	// Field is a JSON pointer to the part of From that makes it wait, or empty.
	Field string
}

var clauses = map[graph.Reason]string{
	graph.AppliedBy:       "is applied by %s",
	graph.DependsOn:       "depends on %s",
	graph.NeedsStored:     "depends on %s",
	graph.WaitsForApplied: "applies %s and has wait: true",
	graph.HealthCheck:     "has a health check on %s",
	graph.TakesChart:      "takes its chart from %s",
	graph.TakesFiles:      "takes its files from %s",
	graph.TakesValues:     "takes values from %s",
	graph.TakesVariables:  "takes variables from %s",
	graph.UsesAPI:         "applies an object that needs %s",
	graph.UsesNamespace:   "applies an object in %s",
}

// String returns the wait as a sentence with no full stop.
func (w Wait) String() string {
	switch {
	case w.Reason == graph.AppliedBy && w.To.Step > 0:
		return fmt.Sprintf("%s is applied by step %d of %s", w.From.Ref, w.To.Step+1, w.To.Ref)
	case w.Reason == graph.EarlierStep:
		return fmt.Sprintf("%s waits for %s before step %d", w.From.Ref, w.To.Ref, w.From.Step+1)
	case w.Reason == graph.WaitsForApplied && w.From.Kind == graph.KindRelease:
		return fmt.Sprintf("%s has %s in its chart, and Helm waits for it", w.From.Ref, w.To.Ref)
	}
	return fmt.Sprintf("%s "+cmp.Or(clauses[w.Reason], "waits for %s"), w.From.Ref, w.To.Ref)
}

// Waits is everything that the objects of a graph wait for while their cluster
// is built. An absent object is waited for by nothing: it counts as Ready.
// Only one goroutine at a time may use it.
type Waits struct {
	objects []waiter
	numbers map[graph.Ref]int32
	nodes   []node
	search  search
	// waitedBy has the edges in reverse, once Waiters has asked.
	waitedBy [][]int32
}

// waiter is an object that waits or is waited for.
type waiter struct {
	ref graph.Ref
	// stored is its first node. Those of its other milestones follow, up to ready.
	stored, ready int32
	// exists is false for an object that is only named, and applies is true for one that can create others.
	exists, applies, suspended bool
}

// node is a milestone. Nodes are numbered, since a large cluster has tens of thousands.
type node struct {
	object int32
	edges  []edge
}

type edge struct {
	field  string
	to     int32
	reason graph.Reason
	// lax marks a dependency whose readyExpr reads no status. It leads to the Ready node.
	lax bool
	// fresh marks a wait that a new commit must meet again, at that commit.
	fresh bool
}

func (w *Waits) owner(n int32) *waiter { return &w.objects[w.nodes[n].object] }

func (w *Waits) milestone(n int32) Milestone {
	switch o := w.owner(n); n {
	case o.stored:
		return Milestone{o.ref, Stored, 0}
	case o.ready:
		return Milestone{o.ref, Ready, 0}
	default:
		return Milestone{o.ref, Applied, int(n - o.stored - 1)}
	}
}

// target is the node that an edge really waits for.
func (w *Waits) target(e edge) int32 {
	if e.lax {
		return w.owner(e.to).stored
	}
	return e.to
}

func (w *Waits) wait(from int32, e edge) Wait {
	if e.lax {
		e.reason = graph.NeedsStored
	}
	return Wait{w.milestone(from), w.milestone(w.target(e)), e.reason, e.field}
}

// Appliers returns the Kustomizations, ResourceSets and releases that create an object, sorted.
// What a bootstrap creates has none.
func (w *Waits) Appliers(ref graph.Ref) (appliers []graph.Ref) {
	if i, known := w.numbers[ref]; known {
		for _, e := range w.nodes[w.objects[i].stored].edges {
			appliers = append(appliers, w.owner(e.to).ref)
		}
	}
	slices.SortFunc(appliers, graph.Ref.Compare)
	return slices.Compact(appliers)
}

// edgeFilter returns the node that an edge leads to, or nowhere to leave it out.
type edgeFilter func(from int32, e edge) int32

const nowhere = -1

// everyEdge is the edgeFilter that leaves none out.
func (w *Waits) everyEdge(_ int32, e edge) int32 { return w.target(e) }

// levels returns the round in which each node is reached, or nowhere for one that
// never is. Those that wait for a slow node see it in the round after its own.
func (w *Waits) levels(read edgeFilter, slow func(n int32) bool) []int32 {
	levels, lacking := make([]int32, len(w.nodes)), make([]int32, len(w.nodes))
	waiters := make([][]int32, len(w.nodes))
	var queue, later []int32
	for i := range w.nodes {
		n := int32(i)
		for _, e := range w.nodes[n].edges {
			if to := read(n, e); to != nowhere {
				waiters[to] = append(waiters[to], n)
				lacking[n]++
			}
		}
		if n == w.owner(n).stored {
			lacking[n] = min(lacking[n], 1)
		}
		if levels[n] = nowhere; lacking[n] == 0 {
			levels[n], queue = 0, append(queue, n)
		}
	}
	for level := int32(0); len(queue) > 0; level++ {
		for ; len(queue) > 0; queue = queue[1:] {
			if n := queue[0]; levels[n] == level && slow(n) {
				later = append(later, n)
				continue
			}
			for _, n := range waiters[queue[0]] {
				if lacking[n]--; lacking[n] == 0 {
					levels[n], queue = level, append(queue, n)
				}
			}
		}
		queue, later = later, nil
	}
	return levels
}
