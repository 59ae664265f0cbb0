// Package mirror reads objects from a cluster as they are asked for, and with as few rights as it
// finds: a whole kind, one namespace of it, or single objects.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
)

const (
	// manyNamespaces is how many namespaces of a kind are read one by one before all are read at once.
	manyNamespaces = 4
	readTimeout    = 30 * time.Second
)

// ErrUnreadable marks an error that trying again will not cure: the user may not read the kind, or
// the cluster does not serve it.
var ErrUnreadable = errors.New("cannot read")

// Mirror keeps what a decoder has made of the objects that were asked for. Its methods are for one goroutine.
type Mirror[T any] struct {
	ctx    context.Context
	client *cluster.Client
	decode func(kind graph.Kind, raw []byte) (T, error)
	// changed is nil unless the mirror follows changes.
	changed    chan struct{}
	scopes     map[graph.Ref]*scope[T]
	namespaces map[graph.Kind]int
}

// New returns a mirror that reads each object once. decode must not keep its input, and each watch calls it concurrently.
func New[T any](ctx context.Context, config *rest.Config, decode func(graph.Kind, []byte) (T, error)) (*Mirror[T], error) {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, readTimeout)
	client, err := cluster.NewClient(config)
	return &Mirror[T]{ctx: ctx, client: client, decode: decode, scopes: map[graph.Ref]*scope[T]{}, namespaces: map[graph.Kind]int{}}, err
}

// Follow makes a new mirror watch all that it reads, until its context ends.
func (m *Mirror[T]) Follow() *Mirror[T] {
	m.changed = make(chan struct{}, 1)
	return m
}

// Changed receives when something that was read may have changed.
func (m *Mirror[T]) Changed() <-chan struct{} { return m.changed }

// Expire makes the next reads come from the API server.
func (m *Mirror[T]) Expire() {
	for _, s := range m.scopes {
		s.expire()
	}
}

// Get returns the zero T if there is no such object.
func (m *Mirror[T]) Get(ref graph.Ref) (none T, err error) {
	if !cluster.Addressable(ref) {
		return none, nil
	}
	s, err := m.covering(ref.Kind, ref.Namespace)
	if errors.Is(err, ErrUnreadable) {
		s, err = m.scope(ref)
	}
	if err != nil {
		return none, err
	}
	return s.get(ref.ID)
}

// List returns a namespace's objects, or with "" the cluster's, sorted by ID. The result must not be changed.
func (m *Mirror[T]) List(kind graph.Kind, namespace string) ([]T, error) {
	s, err := m.covering(kind, namespace)
	if err != nil {
		return nil, err
	}
	return s.list(namespace)
}

// covering returns a scope that contains all of a namespace.
func (m *Mirror[T]) covering(kind graph.Kind, namespace string) (*scope[T], error) {
	all, one := cluster.All(kind), cluster.In(kind, namespace)
	if m.scopes[one] == nil && namespace != "" {
		if m.scopes[all] != nil || m.namespaces[kind] >= manyNamespaces {
			if s, err := m.scope(all); !errors.Is(err, ErrUnreadable) {
				return s, err
			}
		}
		m.namespaces[kind]++
	}
	return m.scope(one)
}

// scope returns the objects that key names, read if need be. An empty name or namespace is all.
func (m *Mirror[T]) scope(key graph.Ref) (*scope[T], error) {
	if len(flux.APIOf(key.Kind).Versions) == 0 {
		return nil, fmt.Errorf("%w objects of the unknown kind %s", ErrUnreadable, key.Kind)
	}
	if m.scopes[key] == nil {
		m.scopes[key] = &scope[T]{mirror: m, key: key}
	}
	return m.scopes[key], m.scopes[key].load()
}

// trustsRefusals reports whether a refusal says something about the user. An API server that is
// starting refuses everything, so it does only if what was readable before still is.
func (m *Mirror[T]) trustsRefusals() bool {
	for key, s := range m.scopes {
		if key.Kind == graph.KindRelease && s.state != nil {
			_, err := m.client.Read(m.ctx, key, metav1.ListOptions{Limit: 1}, func([]byte) error { return nil })
			return err == nil
		}
	}
	return true
}
