package graph

import (
	"fmt"
	"iter"
	"slices"
)

// Graph holds the Flux objects of one cluster. Any number of goroutines may
// read it while none changes it.
type Graph struct {
	// ByHand has the objects that the cluster's bootstrap creates, whatever applies them later.
	// It need not have the source and the variables of a Kustomization that is so created.
	ByHand map[Ref]bool
	// LooseAPIs has the APIs of the manifests that no object of the graph applies. It may be nil.
	LooseAPIs *APIs
	// Namespaces is sorted, and empty unless the graph is the manifests of a whole cluster.
	Namespaces []Namespace

	// parent is what the graph reads through to, if anything. In objects, nil
	// hides the parent's object.
	parent  Base
	objects map[Ref]Object
	// referrers lists, sorted, this layer's releases that depend on a release
	// or take their chart from a source.
	referrers map[Ref][]*Release
}

// New returns a graph of the objects. Of two with one Ref, the later counts.
func New(objects ...Object) *Graph {
	g := &Graph{objects: make(map[Ref]Object, len(objects)), referrers: map[Ref][]*Release{}}
	for _, o := range objects {
		g.Put(o)
	}
	return g
}

// Base is a set of objects that a Graph can read through to. A Graph is one.
type Base interface {
	// Get returns the object that ref names, or nil.
	Get(ref Ref) Object
	// All yields every object, in any order.
	All() iter.Seq[Object]
	// Users returns, in a new slice sorted by ID, the releases that have target among their Targets.
	Users(target Ref) []*Release
}

// Over returns, in constant time, a graph that can be changed without changing
// base. It reads through to base, which must stay as it is while the graph is in use.
func Over(base Base) *Graph {
	g := New()
	g.parent = base
	return g
}

// Fork is Over for a graph, and keeps its exported fields.
func (g *Graph) Fork() *Graph {
	fork := Over(g)
	fork.ByHand, fork.LooseAPIs, fork.Namespaces = g.ByHand, g.LooseAPIs, g.Namespaces
	return fork
}

// Put adds an object, or replaces the one with its Ref.
func (g *Graph) Put(o Object) {
	ref := o.Ref()
	g.unlink(ref)
	g.objects[ref] = o
	if r, ok := o.(*Release); ok {
		for _, target := range r.Targets() {
			if i, found := slices.BinarySearchFunc(g.referrers[target], r, byID); !found {
				g.referrers[target] = slices.Insert(g.referrers[target], i, r)
			}
		}
	}
}

// Remove removes an object, if it is there. Entries that name it stay.
func (g *Graph) Remove(ref Ref) {
	g.unlink(ref)
	if g.parent == nil {
		delete(g.objects, ref)
	} else {
		g.objects[ref] = nil
	}
}

func (g *Graph) unlink(ref Ref) {
	r, ok := g.objects[ref].(*Release)
	if !ok {
		return
	}
	for _, target := range r.Targets() {
		if i, found := slices.BinarySearchFunc(g.referrers[target], r, byID); found {
			g.referrers[target] = slices.Delete(g.referrers[target], i, i+1)
		}
		if len(g.referrers[target]) == 0 {
			delete(g.referrers, target)
		}
	}
}

// Targets returns what r is indexed under: the releases that it depends on, the source of its
// chart and, if it has StoredAs, a Ref that stands for that. One may come several times.
func (r *Release) Targets() []Ref {
	targets := make([]Ref, 0, len(r.Dependencies)+1)
	for _, d := range r.Dependencies {
		targets = append(targets, d.Ref)
	}
	if r.ChartRef != nil {
		targets = append(targets, *r.ChartRef)
	}
	if r.StoredAs != nil {
		targets = append(targets, r.StoredAs.ref())
	}
	return targets
}

func byID(a, b *Release) int { return a.Compare(b.ID) }

// Get returns the object that ref names, or nil.
func (g *Graph) Get(ref Ref) Object {
	if o, ok := g.objects[ref]; ok || g.parent == nil {
		return o
	}
	return g.parent.Get(ref)
}

// Release returns the release with that ID, or nil.
func (g *Graph) Release(id ID) *Release {
	r, _ := g.Get(Ref{KindRelease, id}).(*Release)
	return r
}

// Kustomization returns the Kustomization with that ID, or nil.
func (g *Graph) Kustomization(id ID) *Kustomization {
	k, _ := g.Get(Ref{KindKustomization, id}).(*Kustomization)
	return k
}

// Objects returns every object, sorted by Ref.
func (g *Graph) Objects() []Object { return list[Object](g) }

// Releases returns every release, sorted by ID.
func (g *Graph) Releases() []*Release { return list[*Release](g) }

// Kustomizations returns every Kustomization, sorted by ID.
func (g *Graph) Kustomizations() []*Kustomization { return list[*Kustomization](g) }

// ResourceSets returns every ResourceSet, sorted by ID.
func (g *Graph) ResourceSets() []*ResourceSet { return list[*ResourceSet](g) }

func list[T Object](g *Graph) []T {
	var all []T
	for o := range g.All() {
		if t, ok := o.(T); ok {
			all = append(all, t)
		}
	}
	slices.SortFunc(all, func(a, b T) int { return a.Ref().Compare(b.Ref()) })
	return all
}

// All yields every object, in any order.
func (g *Graph) All() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, o := range g.objects {
			if o != nil && !yield(o) {
				return
			}
		}
		if g.parent == nil {
			return
		}
		for o := range g.parent.All() {
			if _, hidden := g.objects[o.Ref()]; !hidden && !yield(o) {
				return
			}
		}
	}
}

// Dependencies returns those of an object, and none if it is absent.
func (g *Graph) Dependencies(ref Ref) []Edge {
	if o := g.Get(ref); o != nil {
		return o.Common().Dependencies
	}
	return nil
}

// Dependents returns the releases that depend directly on id, sorted. The
// release itself need not exist.
func (g *Graph) Dependents(id ID) []*Release { return g.Users(Ref{KindRelease, id}) }

// Users returns the releases that take their chart from a source, or depend on a release, sorted.
func (g *Graph) Users(target Ref) []*Release {
	own := g.referrers[target]
	if g.parent == nil {
		return slices.Clone(own)
	}
	all := slices.DeleteFunc(g.parent.Users(target), func(r *Release) bool {
		_, hidden := g.objects[r.Ref()]
		return hidden
	})
	if len(own) > 0 {
		all = append(all, own...)
		slices.SortFunc(all, byID)
	}
	return all
}

// Version returns the version that r declares, itself or through its source.
func (g *Graph) Version(r *Release) Declared {
	if r.ChartRef == nil {
		return r.Version
	}
	if source, ok := g.Get(*r.ChartRef).(*Source); ok {
		return source.Version
	}
	return DeclareUnknown(fmt.Sprintf("its %s was not found", r.ChartRef))
}
