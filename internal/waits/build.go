package waits

import (
	"slices"
	"strconv"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// New works out what the graph's objects wait for, in time and memory that grow with the number of objects
// and references. It does not follow later changes. It leaves out the waits for objects that neither
// exist nor are applied by anything, since those hold nothing up.
func New(g *graph.Graph) *Waits {
	objects := g.Objects()
	w := &Waits{numbers: make(map[graph.Ref]int32, len(objects)), objects: make([]waiter, 0, len(objects)), nodes: make([]node, 0, 3*len(objects))}
	for _, o := range objects {
		steps := 1
		if set, ok := o.(*graph.ResourceSet); ok {
			steps = max(1, len(set.Steps))
		}
		w.number(o.Ref(), steps)
	}
	for _, o := range objects {
		for _, ref := range o.Common().Applies {
			w.of(ref)
		}
	}
	for i, o := range objects {
		n, kind := o.Common(), o.Ref().Kind
		w.objects[i].exists, w.objects[i].suspended = true, n.Suspended
		w.objects[i].applies = len(n.Applies) > 0 || kind == graph.KindKustomization || kind == graph.KindResourceSet
		w.addDependencies(g, o)
		w.addSteps(o)
		w.addReferences(o)
	}
	w.addDefinitions(g, objects)
	w.dropAppliersOfBootstrap(g.ByHand)
	return w
}

// number gives an object its nodes, each waiting for the one before.
func (w *Waits) number(ref graph.Ref, steps int) waiter {
	i, known := w.numbers[ref]
	if !known {
		i = int32(len(w.objects))
		o := waiter{ref: ref, stored: int32(len(w.nodes)), ready: int32(len(w.nodes) + steps + 1)}
		w.numbers[ref], w.objects, w.nodes = i, append(w.objects, o), append(w.nodes, node{object: i})
		for n := o.stored; n < o.ready; n++ {
			w.nodes = append(w.nodes, node{i, []edge{{to: n, fresh: n != o.stored}}})
		}
	}
	return w.objects[i]
}

func (w *Waits) of(ref graph.Ref) waiter { return w.number(ref, 1) }

func (w *Waits) add(from int32, e edge) { w.nodes[from].edges = append(w.nodes[from].edges, e) }

// await adds an edge to the Stored or the Ready node of an object.
func (w *Waits) await(from int32, ref graph.Ref, stage Stage, e edge) {
	if _, known := w.numbers[ref]; !known {
		return
	}
	if e.to = w.of(ref).ready; stage == Stored {
		e.to = w.of(ref).stored
	}
	w.add(from, e)
}

func (w *Waits) addApplied(by int32, refs []graph.Ref) {
	for _, ref := range refs {
		w.add(w.of(ref).stored, edge{to: by, reason: graph.AppliedBy})
	}
}

func (w *Waits) addChecked(from int32, refs []graph.Ref, e edge) {
	for _, ref := range refs {
		// Flux leaves a Kustomization out of its own health check.
		if ref != w.owner(from).ref {
			w.await(from, ref, Ready, e)
		}
	}
}

func (w *Waits) addDependencies(g *graph.Graph, o graph.Object) {
	applied := w.of(o.Ref()).stored + 1
	for _, d := range o.Common().Dependencies {
		if d.Reason == graph.NeedsStored {
			w.await(applied, d.Ref, Stored, edge{field: d.Field, reason: graph.NeedsStored})
			continue
		}
		e := edge{field: d.Field, reason: graph.DependsOn, lax: !d.WaitsForReady()}
		if k, ok := o.(*graph.Kustomization); ok {
			// Flux compares revisions only within one source, and not under a readyExpr.
			other := g.Kustomization(d.ID)
			e.field, e.fresh = d.Field+"/name", d.KeepsCheck() && other != nil && other.Source() == k.Source()
		}
		w.await(applied, d.Ref, Ready, e)
	}
}

// addSteps makes what an object applies wait for it, and it for those if it does.
func (w *Waits) addSteps(o graph.Object) {
	self, steps := w.of(o.Ref()), [][]graph.Ref{o.Common().Applies}
	waitsForLast, last := false, edge{field: "/spec/wait", reason: graph.WaitsForApplied}
	switch o := o.(type) {
	case *graph.Release:
		waitsForLast, last.field = !slices.Contains(o.SkipsWait, "install") && o.Waiter != graph.LegacyWaiter, ""
	case *graph.Kustomization:
		waitsForLast = o.Wait
	case *graph.ResourceSet:
		if waitsForLast = o.Wait; len(o.Steps) > 0 {
			steps = o.Steps
		}
	}
	for i, refs := range steps {
		step := self.stored + 1 + int32(i)
		w.addApplied(step, refs)
		if step+1 < self.ready {
			w.addChecked(step+1, refs, edge{field: "/spec/steps/" + strconv.Itoa(i), reason: graph.EarlierStep})
		} else if waitsForLast {
			w.addChecked(self.ready, refs, last)
		}
	}
}

func (w *Waits) addReferences(o graph.Object) {
	self := w.of(o.Ref())
	for _, r := range o.Common().References {
		switch e := (edge{field: r.Field, reason: r.Reason}); r.Reason {
		case graph.HealthCheck:
			w.addChecked(self.ready, []graph.Ref{r.Ref}, e)
		case graph.TakesChart, graph.TakesFiles:
			w.await(self.stored+1, r.Ref, Ready, e)
		default:
			w.await(self.stored+1, r.Ref, Stored, e)
		}
	}
}

// dropAppliersOfBootstrap stores at once what was first applied by hand, as
// whatever applies itself or its own parent must have been, and with it the
// source and the variables without which it applies nothing.
func (w *Waits) dropAppliersOfBootstrap(bootstrapped map[graph.Ref]bool) {
	var appliers, byHand []int32
	for i, o := range w.objects {
		if o.applies {
			appliers = append(appliers, o.stored)
		}
		if bootstrapped[o.ref] || slices.ContainsFunc(w.nodes[o.stored].edges, func(e edge) bool { return w.nodes[e.to].object == int32(i) }) {
			byHand = append(byHand, o.stored)
		}
	}
	loops := digraph.CyclicComponents(appliers, func(n int32) (parents []int32) {
		for _, e := range w.nodes[n].edges {
			parents = append(parents, w.owner(e.to).stored)
		}
		return parents
	})
	byHand = append(byHand, slices.Concat(loops...)...)
	for _, n := range byHand {
		for _, e := range w.nodes[n+1].edges {
			// What nothing applies may be a mere part of an entry point.
			if len(w.nodes[n].edges) > 0 && (e.reason == graph.TakesFiles || e.reason == graph.TakesVariables) {
				byHand = append(byHand, w.owner(e.to).stored)
			}
		}
	}
	for _, n := range byHand {
		w.nodes[n].edges = nil
	}
}
