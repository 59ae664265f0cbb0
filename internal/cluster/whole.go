package cluster

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// Whole returns the graph with what counts as applied by hand and with the releases' drift, and the inventory of the
// objects that are no part of it, in time that grows with the cluster.
func (s *State) Whole() (*graph.Graph, *inventory.Cluster) {
	others := &inventory.Cluster{Listed: map[graph.Kind]bool{}}
	for _, kind := range allKinds() {
		others.Listed[kind] = kind != flux.KindNamespace && kind != flux.KindPolicy && !slices.Contains(s.Unlisted, kind)
	}
	g := s.Graph.Fork()
	g.ByHand = Bootstrapped(s.Graph)
	for ref, o := range s.Objects() {
		if o.Node == nil && others.Listed[ref.Kind] {
			others.Add(inventory.Unmanaged(ref))
		}
		if o.Release() == nil || o.Terminating {
			continue
		}
		if state, reason := drift.Of(o); state == drift.NotApplied || state == drift.Unstamped {
			r := *o.Release()
			r.Drift = &graph.Drift{State: string(state), Reason: reason, Digest: o.PostRendering.Digest}
			g.Put(&r)
		}
	}
	return g, others
}

// Bootstrapped returns the objects of a live graph that count as applied by hand. Nothing
// records that, but a Kustomization that has applied itself got what it needs somehow.
func Bootstrapped(g *graph.Graph) map[graph.Ref]bool {
	byHand := map[graph.Ref]bool{}
	for _, ref := range g.BootstrapNeeds() {
		byHand[ref] = g.Get(ref) != nil
	}
	return byHand
}
