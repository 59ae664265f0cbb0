package cluster

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/policy"
)

// State is what a cluster contains at one moment. It never changes, so any number
// of goroutines may read it for as long as they like.
type State struct {
	Graph *graph.Graph
	// Policies are those in force, sorted by name.
	Policies        []*policy.Policy
	NamespaceLabels map[string]map[string]string
	// StoredPolicies is every policy, sorted by name.
	StoredPolicies []StoredPolicy
	// Unlisted has the kinds that could not be listed, or whose watch is broken.
	Unlisted []graph.Kind

	index  index
	counts map[graph.Kind]int
}

func newState() *State {
	x := newIndex()
	return &State{Graph: graph.Over(x), NamespaceLabels: map[string]map[string]string{}, index: x, counts: map[graph.Kind]int{}, Unlisted: allKinds()}
}

// Load reads a cluster once or, if namespace is set, what may be read of that namespace and of the
// policies. Of the CRDs, only HelmRelease's must be installed.
func Load(ctx context.Context, client *Client, namespace string) (*State, error) {
	s := newState()
	for _, kind := range allKinds() {
		scope := In(kind, namespace)
		switch kind {
		case flux.KindPolicy:
			scope = All(kind)
		case flux.KindNamespace:
			scope = graph.Ref{Kind: kind, ID: graph.ID{Name: namespace}}
		}
		var objects []*flux.Object
		_, err := client.List(ctx, scope, "", func(o *flux.Object) { objects = append(objects, o) })
		optional := isOptional(kind) || namespace != "" && kind != graph.KindRelease
		refused := optional && apierrors.IsForbidden(err)
		if err != nil && !refused && !meansNone(kind, err) {
			return nil, err
		}
		s = s.withList(kind, objects).withListed(kind, !refused)
	}
	return s, nil
}

// Input returns the state as the rules take it.
func (s *State) Input(now time.Time) policy.Input {
	return policy.Input{Graph: s.Graph, Policies: s.Policies, NamespaceLabels: s.NamespaceLabels, Now: now, Stored: true}
}

// Get returns an object, or nil.
func (s *State) Get(ref graph.Ref) *flux.Object { return s.index.object(ref) }

// Objects yields every object, in any order.
func (s *State) Objects() iter.Seq2[graph.Ref, *flux.Object] { return s.index.each }

// stale returns the unlisted kinds that admission needs.
func (s *State) stale() []graph.Kind { return slices.DeleteFunc(slices.Clone(s.Unlisted), isOptional) }

// withListed returns the state in which a kind counts as listed, or does not.
func (s *State) withListed(kind graph.Kind, listed bool) *State {
	if slices.Contains(s.Unlisted, kind) != listed {
		return s
	}
	next := *s
	next.Unlisted = slices.DeleteFunc(slices.Clone(s.Unlisted), func(other graph.Kind) bool { return other == kind })
	if !listed {
		next.Unlisted = append(next.Unlisted, kind)
	}
	return &next
}

// with returns the state in which ref names o, or nothing if o is nil.
func (s *State) with(ref graph.Ref, o *flux.Object) *State {
	if s.Get(ref) == o {
		return s
	}
	next := s.fork(ref.Kind)
	next.set(ref, o)
	return next
}

// withList returns the state in which the objects are all that there is of a kind.
func (s *State) withList(kind graph.Kind, objects []*flux.Object) *State {
	next := s.fork(kind)
	for _, o := range objects {
		next.set(o.Ref, o)
	}
	if next.counts[kind] == len(objects) {
		return next
	}
	listed := make(map[graph.Ref]bool, len(objects))
	for _, o := range objects {
		listed[o.Ref] = true
	}
	for ref := range s.Objects() {
		if ref.Kind == kind && !listed[ref] {
			next.set(ref, nil)
		}
	}
	return next
}

// fork returns a copy in which set may change the objects of one kind, until it is shared.
func (s *State) fork(kind graph.Kind) *State {
	next := *s
	next.index, next.counts = s.index.clone(), maps.Clone(s.counts)
	next.Graph = graph.Over(next.index)
	if kind == flux.KindNamespace {
		next.NamespaceLabels = maps.Clone(s.NamespaceLabels)
	}
	return &next
}

func (s *State) set(ref graph.Ref, o *flux.Object) {
	previous := s.Get(ref)
	switch {
	case o == previous:
		return
	case o == nil:
		s.counts[ref.Kind]--
	case previous == nil:
		s.counts[ref.Kind]++
	}
	s.index.replace(previous, o)
	switch {
	case ref.Kind == flux.KindPolicy:
		s.setPolicy(ref.Name, o)
	case ref.Kind == flux.KindNamespace && o == nil:
		delete(s.NamespaceLabels, ref.Name)
	case ref.Kind == flux.KindNamespace:
		s.NamespaceLabels[ref.Name] = o.Labels
	}
}
