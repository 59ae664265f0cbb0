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

	index    index
	stored   []StoredPolicy
	counts   map[graph.Kind]int
	unlisted []graph.Kind
}

func newState() *State {
	x := newIndex()
	return &State{Graph: graph.Over(x), NamespaceLabels: map[string]map[string]string{}, index: x, counts: map[graph.Kind]int{}, unlisted: OptionalKinds()}
}

// Load reads a cluster once or, if namespace is set, what may be read of that namespace and of the
// policies. Of the CRDs, only HelmRelease's must be installed.
func Load(ctx context.Context, client *Client, namespace string) (*State, error) {
	s := newState()
	for _, kind := range slices.Concat(Kinds(), OptionalKinds()) {
		scope := In(kind, namespace)
		switch kind {
		case flux.KindPolicy:
			scope = All(kind)
		case flux.KindNamespace:
			scope = graph.Ref{Kind: kind, ID: graph.ID{Name: namespace}}
		}
		var objects []*flux.Object
		_, err := client.List(ctx, scope, "", func(o *flux.Object) { objects = append(objects, o) })
		optional := slices.Contains(OptionalKinds(), kind) || namespace != "" && kind != graph.KindRelease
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

// with returns the state in which ref names o, or nothing if o is nil.
func (s *State) with(ref graph.Ref, o *flux.Object) *State {
	if s.Get(ref) == o {
		return s
	}
	d := s.draft()
	d.set(ref, o)
	return d.State
}

// withList returns the state in which the objects are all that there is of a kind.
func (s *State) withList(kind graph.Kind, objects []*flux.Object) *State {
	d := s.draft()
	for _, o := range objects {
		d.set(o.Ref, o)
	}
	if d.counts[kind] == len(objects) {
		return d.State
	}
	listed := make(map[graph.Ref]bool, len(objects))
	for _, o := range objects {
		listed[o.Ref] = true
	}
	for ref := range s.Objects() {
		if ref.Kind == kind && !listed[ref] {
			d.set(ref, nil)
		}
	}
	return d.State
}

// draft is a State in the making. It shares with the one before it all that it does not change.
type draft struct {
	*State
	ownsLabels bool
}

func (s *State) draft() *draft {
	next := *s
	next.index, next.counts = s.index.clone(), maps.Clone(s.counts)
	next.Graph = graph.Over(next.index)
	return &draft{State: &next}
}

func (d *draft) set(ref graph.Ref, o *flux.Object) {
	previous := d.Get(ref)
	switch {
	case o == previous:
		return
	case o == nil:
		d.counts[ref.Kind]--
	case previous == nil:
		d.counts[ref.Kind]++
	}
	d.index.replace(previous, o)
	switch {
	case ref.Kind == flux.KindPolicy:
		d.setPolicy(ref.Name, o)
	case ref.Kind != flux.KindNamespace:
	case o == nil:
		delete(d.labels(), ref.Name)
	case previous == nil || !maps.Equal(o.Labels, previous.Labels):
		d.labels()[ref.Name] = o.Labels
	}
}

// labels returns NamespaceLabels for a change.
func (d *draft) labels() map[string]map[string]string {
	if !d.ownsLabels {
		d.NamespaceLabels, d.ownsLabels = maps.Clone(d.NamespaceLabels), true
	}
	return d.NamespaceLabels
}
