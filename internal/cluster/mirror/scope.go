package mirror

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/helmlatch/helmlatch/graph"
	rollout "github.com/helmlatch/helmlatch/internal/command/watch"
)

const (
	pageSize    = 500
	readTimeout = 30 * time.Second
	// pollInterval is the least time between two lists of a scope whose watch has ended or is not allowed.
	pollInterval = 2 * time.Second
	// watchLife bounds how long a connection that died in silence can hide a change.
	watchLife = time.Minute
)

// scope holds one list of objects. An informer would hide from its reader that the API server
// refuses or is gone. Here a watch that ends only marks the list stale, and the next read lists again.
type scope struct {
	key graph.Ref
	// versions has a client for each version of the kind, the newest first.
	versions []dynamic.ResourceInterface
	changed  chan struct{}

	// seen is true once a list has succeeded, and refused holds the error if the first was refused.
	seen    bool
	refused error
	stop    context.CancelFunc

	mu    sync.Mutex
	state *state
}

// state is what one list and the watch after it have delivered.
type state struct {
	// client is that of the version which answered.
	client  dynamic.ResourceInterface
	entries map[graph.ID]entry
	// lists caches the sorted objects of each namespace that was asked for.
	lists map[string][]rollout.Object
	stale bool
}

// entry keeps an error with its object, so that an odd one harms only those who ask for it.
type entry struct {
	object rollout.Object
	err    error
}

func (s *scope) load(ctx context.Context, trustsRefusals func() bool) error {
	s.mu.Lock()
	fresh := s.state != nil && !s.state.stale
	s.mu.Unlock()
	if fresh || s.refused != nil {
		return s.refused
	}
	s.expire()

	st, version, err := s.readServed(ctx)
	if (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)) && !s.seen && trustsRefusals() {
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("the cluster does not serve them; is Flux installed? %w", err)
		}
		s.refused = fmt.Errorf("%w %s objects: %w", rollout.ErrUnreadable, s.key.Kind, err)
		return s.refused
	}
	if err != nil {
		return fmt.Errorf("reading %s objects: %w", s.key.Kind, err)
	}
	s.mu.Lock()
	s.seen, s.state = true, st
	s.mu.Unlock()
	if s.changed != nil {
		ctx, s.stop = context.WithCancel(ctx)
		go s.follow(ctx, st, version)
	}
	return nil
}

func (s *scope) expire() {
	if s.stop != nil {
		s.stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		s.state.stale = true
	}
}

// readServed reads in the newest version that the cluster serves.
func (s *scope) readServed(ctx context.Context) (st *state, version string, err error) {
	for _, client := range s.versions {
		if st, version, err = s.read(ctx, client); !apierrors.IsNotFound(err) {
			break
		}
	}
	return st, version, err
}

func (s *scope) read(ctx context.Context, client dynamic.ResourceInterface) (st *state, version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	st = &state{client: client, entries: map[graph.ID]entry{}, lists: map[string][]rollout.Object{}}
	if s.key.Name != "" {
		o, err := client.Get(ctx, s.key.Name, metav1.GetOptions{})
		if err == nil {
			st.entries[idOf(o)] = s.decode(o)
		} else if !objectNotFound(err) {
			return nil, "", err
		}
		return st, "", nil
	}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, "", err
		}
		for i := range page.Items {
			st.entries[idOf(&page.Items[i])] = s.decode(&page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return st, page.GetResourceVersion(), nil
		}
	}
}

// objectNotFound tells a missing object from a kind that is not served, which has no proper status.
func objectNotFound(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// probe makes the least request that needs the scope's rights.
func (s *scope) probe(ctx context.Context) error {
	if s.key.Name != "" {
		_, _, err := s.read(ctx, s.state.client)
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	_, err := s.state.client.List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// follow applies changes to st for as long as it can, and then marks it stale.
func (s *scope) follow(ctx context.Context, st *state, version string) {
	earliest := time.After(pollInterval)
	for version != "" {
		version = s.stream(ctx, st, version)
	}
	select {
	case <-ctx.Done():
	case <-earliest:
		s.update(func() { st.stale = true })
	}
}

// stream runs one watch. It returns the version to go on from if the watch lived its full life.
func (s *scope) stream(ctx context.Context, st *state, version string) string {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, watchLife+readTimeout)
	defer cancel()
	w, err := st.client.Watch(ctx, metav1.ListOptions{
		ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLife.Seconds())),
	})
	if err != nil {
		return ""
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		o, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return ""
		}
		version = o.GetResourceVersion()
		switch event.Type {
		case watch.Added, watch.Modified:
			decoded := s.decode(o)
			s.update(func() { st.entries[idOf(o)] = decoded; clear(st.lists) })
		case watch.Deleted:
			s.update(func() { delete(st.entries, idOf(o)); clear(st.lists) })
		}
	}
	if ctx.Err() != nil || time.Since(start) < watchLife {
		return ""
	}
	return version
}

func (s *scope) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *scope) decode(o *unstructured.Unstructured) entry {
	o.SetManagedFields(nil)
	raw, err := o.MarshalJSON()
	var object rollout.Object
	if err == nil {
		object, err = rollout.Decode(s.key.Kind, raw)
	}
	if err != nil {
		return entry{err: fmt.Errorf("decoding %s %s: %w", s.key.Kind, idOf(o), err)}
	}
	return entry{object: object}
}

func (s *scope) get(id graph.ID) (rollout.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.state.entries[id]
	return e.object, e.err
}

func (s *scope) list(namespace string) ([]rollout.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects, cached := s.state.lists[namespace]
	if cached {
		return objects, nil
	}
	for id, e := range s.state.entries {
		if namespace != "" && id.Namespace != namespace {
			continue
		}
		if e.err != nil {
			return nil, e.err
		}
		objects = append(objects, e.object)
	}
	slices.SortFunc(objects, func(a, b rollout.Object) int { return a.Ref().Compare(b.Ref()) })
	s.state.lists[namespace] = objects
	return objects, nil
}

func idOf(o *unstructured.Unstructured) graph.ID {
	return graph.ID{Namespace: o.GetNamespace(), Name: o.GetName()}
}
