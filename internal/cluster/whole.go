package cluster

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// OptionalKinds returns the kinds that a State contains if they can be listed. Admission
// reads only HelmRepositories, and those only for a custom rule.
func OptionalKinds() []graph.Kind {
	return []graph.Kind{flux.KindGitRepository, flux.KindHelmRepository, flux.KindBucket, flux.KindExternalArtifact, graph.KindResourceSet}
}

// Unlisted returns the kinds that could not be listed, or whose watch is broken.
func (s *State) Unlisted() []graph.Kind { return s.unlisted }

// Whole returns the graph with what counts as applied by hand and with the releases' drift, and the inventory of the
// objects that are no part of it, in time that grows with the cluster.
func (s *State) Whole() (*graph.Graph, *inventory.Cluster) {
	others := &inventory.Cluster{Listed: map[graph.Kind]bool{}}
	for _, kind := range slices.Concat(Kinds(), OptionalKinds()) {
		others.Listed[kind] = kind != flux.KindNamespace && kind != flux.KindPolicy && !slices.Contains(s.unlisted, kind)
	}
	for ref, o := range s.Objects() {
		if o.Node == nil && others.Listed[ref.Kind] {
			others.Add(inventory.Unmanaged(ref))
		}
	}
	g := s.Graph.Fork()
	g.ByHand = Bootstrapped(s.Graph)
	for _, o := range s.Objects() {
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

// withListed returns the state in which an optional kind counts as listed, or does not.
func (s *State) withListed(kind graph.Kind, listed bool) *State {
	if slices.Contains(s.unlisted, kind) != listed {
		return s
	}
	next := *s
	if next.unlisted = without(s.unlisted, kind); !listed {
		next.unlisted = append(next.unlisted, kind)
	}
	return &next
}
