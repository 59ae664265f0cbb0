package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
)

const (
	// pollInterval is the least time between two lists of a scope whose watch has ended or is not allowed.
	pollInterval = 2 * time.Second
	// watchLife bounds how long a connection that died in silence can hide a change.
	watchLife = time.Minute
)

// scope is one list of objects. An informer would hide from its reader that the API server refuses
// or is gone. Here a watch that ends only marks the list stale, and the next read lists again.
type scope[T any] struct {
	mirror *Mirror[T]
	key    graph.Ref
	// refused is the error of a first list that was refused.
	refused error
	stop    context.CancelFunc
	// state is nil until a list has succeeded. mu guards its fields.
	state *state[T]
	mu    sync.Mutex
}

// state is what one list and the watch after it have delivered.
type state[T any] struct {
	entries map[graph.ID]entry[T]
	// lists caches the sorted objects of each namespace that was asked for.
	lists map[string][]T
	stale bool
}

// entry keeps an error with its object, so that an odd one harms only those who ask for it.
type entry[T any] struct {
	object T
	err    error
}

func (s *scope[T]) load() error {
	s.mu.Lock()
	fresh := s.state != nil && !s.state.stale
	s.mu.Unlock()
	if fresh || s.refused != nil {
		return s.refused
	}
	s.expire()

	m, st := s.mirror, &state[T]{entries: map[graph.ID]entry[T]{}, lists: map[string][]T{}}
	version, err := m.client.Read(m.ctx, s.key, metav1.ListOptions{}, func(raw []byte) error {
		id, decoded := s.decode(raw)
		st.entries[id] = decoded
		return nil
	})
	if (apierrors.IsForbidden(err) || errors.Is(err, cluster.ErrNotServed)) && s.state == nil && m.trustsRefusals() {
		s.refused = fmt.Errorf("%w %s objects: %w", ErrUnreadable, s.key.Kind, err)
		return s.refused
	}
	if err != nil {
		return fmt.Errorf("reading %s objects: %w", s.key.Kind, err)
	}
	s.state = st
	if m.changed != nil {
		var ctx context.Context
		ctx, s.stop = context.WithCancel(m.ctx)
		go s.follow(ctx, st, version)
	}
	return nil
}

func (s *scope[T]) expire() {
	if s.stop != nil {
		s.stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		s.state.stale = true
	}
}

// follow applies changes to st for as long as it can, and then marks it stale.
func (s *scope[T]) follow(ctx context.Context, st *state[T], version string) {
	earliest := time.After(pollInterval)
	for version != "" {
		version = s.stream(ctx, st, version)
	}
	select {
	case <-ctx.Done():
	case <-earliest:
		s.update(st, func() { st.stale = true })
	}
}

// stream runs one watch. It returns the version to go on from if the watch lived its full life.
func (s *scope[T]) stream(ctx context.Context, st *state[T], version string) string {
	start := time.Now()
	ctx = klog.NewContext(ctx, logr.Discard()) // A broken watch is reported by the list that follows.
	ctx, cancel := context.WithTimeout(ctx, watchLife+readTimeout)
	defer cancel()
	options := metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLife.Seconds()))}
	w, err := s.mirror.client.Watch(ctx, s.key, options, func(raw []byte) (runtime.Object, error) {
		return &runtime.Unknown{Raw: bytes.Clone(raw)}, nil
	})
	if err != nil {
		return ""
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		switch o := event.Object.(type) {
		case *metav1.PartialObjectMetadata: // A bookmark.
			version = o.ResourceVersion
		case *runtime.Unknown:
			version = gjson.GetBytes(o.Raw, "metadata.resourceVersion").Str
			if id, decoded := s.decode(o.Raw); event.Type == watch.Deleted {
				s.update(st, func() { delete(st.entries, id) })
			} else {
				s.update(st, func() { st.entries[id] = decoded })
			}
		default:
			return ""
		}
	}
	if ctx.Err() != nil || time.Since(start) < watchLife {
		return ""
	}
	return version
}

func (s *scope[T]) update(st *state[T], change func()) {
	s.mu.Lock()
	change()
	clear(st.lists)
	s.mu.Unlock()
	select {
	case s.mirror.changed <- struct{}{}:
	default:
	}
}

func (s *scope[T]) decode(raw []byte) (graph.ID, entry[T]) {
	id := cluster.IDOf(raw)
	object, err := s.mirror.decode(s.key.Kind, raw)
	if err != nil {
		return id, entry[T]{err: fmt.Errorf("decoding %s %s: %w", s.key.Kind, id, err)}
	}
	return id, entry[T]{object: object}
}

func (s *scope[T]) get(id graph.ID) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.state.entries[id]
	return e.object, e.err
}

func (s *scope[T]) list(namespace string) ([]T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects, cached := s.state.lists[namespace]
	if cached {
		return objects, nil
	}
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(s.state.entries)), func(id graph.ID) bool { return namespace != "" && id.Namespace != namespace })
	slices.SortFunc(ids, graph.ID.Compare)
	for _, id := range ids {
		e := s.state.entries[id]
		if e.err != nil {
			return nil, e.err
		}
		objects = append(objects, e.object)
	}
	s.state.lists[namespace] = objects
	return objects, nil
}
