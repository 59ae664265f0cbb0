// Package inventory is what a cluster has: its objects of every kind, and what is not known about them.
package inventory

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// Cluster is the objects of one cluster, and its unknowns. A nil Cluster has neither.
type Cluster struct {
	// Listed has the kinds whose objects were all looked for. Of loose files, no kind is listed.
	Listed map[graph.Kind]bool
	// Flux is what the manifests show of the cluster's Flux.
	Flux Flux
	// CRDs are said by the user to be installed. They are not among its objects, and serve only to judge fields.
	CRDs []*Object
	// Unapplied gives, for an absent object that something refers to, a file that defines it and that no cluster applies.
	Unapplied map[graph.Ref]string

	objects []*Object
	// byName has no API group in its keys, so that it finds namesakes too.
	byName map[graph.Ref][]*Object

	unknowns []Unknown
	byReach  map[graph.Ref][]Unknown
}

// Over returns the inventory of manifests as they would stand in a live cluster.
func (c *Cluster) Over(live *Cluster) *Cluster {
	both := &Cluster{Listed: map[graph.Kind]bool{}, Flux: c.Flux, CRDs: c.CRDs, Unapplied: c.Unapplied}
	for _, part := range []*Cluster{c, live} {
		maps.Copy(both.Listed, part.Listed)
		for _, o := range part.objects {
			both.Add(o)
		}
		for _, u := range part.unknowns {
			both.AddUnknown(u)
		}
	}
	return both
}

// Add adds an object, or a further copy of one.
func (c *Cluster) Add(o *Object) {
	if c.byName == nil {
		c.byName = map[graph.Ref][]*Object{}
	}
	key := graph.Ref{Kind: graph.Kind(o.Kind), ID: o.ID()}
	c.objects, c.byName[key] = append(c.objects, o), append(c.byName[key], o)
}

// All returns every copy of every object, those nearest to the entry point first. Callers must not change it.
func (c *Cluster) All() []*Object {
	if c == nil {
		return nil
	}
	return c.objects
}

// Namesakes returns the objects with a Ref's kind and ID, in whatever API group. Callers must not change it.
func (c *Cluster) Namesakes(ref graph.Ref) []*Object {
	if c == nil {
		return nil
	}
	kind, _, _ := strings.Cut(string(ref.Kind), ".")
	return c.byName[graph.Ref{Kind: graph.Kind(kind), ID: ref.ID}]
}

// Copies returns an object once for each time that something applies it.
func (c *Cluster) Copies(ref graph.Ref) []*Object {
	return slices.DeleteFunc(slices.Clone(c.Namesakes(ref)), func(o *Object) bool { return o.Unmanaged || o.Ref() != ref })
}

// Get returns the first of Copies, which is the one that rules judge, or nil.
func (c *Cluster) Get(ref graph.Ref) *Object {
	for _, o := range c.Namesakes(ref) {
		if !o.Unmanaged && o.Ref() == ref {
			return o
		}
	}
	return nil
}

// Manifests yields what Get returns for each object, in the order of All. Objects with no name are not copies of each other.
func (c *Cluster) Manifests() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, o := range c.All() {
			if !o.Unmanaged && (o.Name == "" || c.Get(o.Ref()) == o) && !yield(o) {
				return
			}
		}
	}
}

// Has reports whether the cluster has an object, Unmanaged or not.
func (c *Cluster) Has(ref graph.Ref) bool {
	return slices.ContainsFunc(c.Namesakes(ref), func(o *Object) bool { return o.Ref() == ref })
}
