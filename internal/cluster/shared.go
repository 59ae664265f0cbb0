package cluster

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

const (
	// The GETs that a replica has in flight, in all and for one tenant. It has one LIST of each kind.
	parallelGets, tenantGets = 16, 8
	// A tenant may keep the replica listing for listBurst, and then for one part in listShare of the time.
	listBurst, listShare = 2 * time.Second, 10
	// readTimeout is the longest that an API server waits for a webhook.
	readTimeout = 30 * time.Second
)

// sharedReads bounds live reads, serves tenants in turn, and lets callers share
// a read that is fresh enough. The releases of an umbrella chart arrive
// together, and all walk through the same few.
type sharedReads struct {
	cache *Cache
	gets  *fair.Queue
	lists map[graph.Kind]*fair.Queue

	mu sync.Mutex
	// pending has the newest unfinished read of each object. A Ref with no name stands for a list.
	pending map[graph.Ref]*read
	// repaid says when each tenant will have made up for the time that its lists took.
	repaid map[string]time.Time
}

// read waits in the queue of every tenant that wants it, and is sent on the first turn that comes.
type read struct {
	ref graph.Ref
	// It belongs to no one request, so ctx ends with its last waiter. queueing ends when it is sent, too.
	ctx, queueing        context.Context
	cancel, stopQueueing context.CancelFunc

	// sent is zero while the read waits for a turn. These three are guarded by mu.
	sent    time.Time
	waiters int
	tenants map[string]bool

	done    chan struct{}
	objects []*flux.Object
	held    graph.Held
	err     error
}

func newSharedReads(cache *Cache) *sharedReads {
	s := &sharedReads{
		cache: cache, gets: fair.New(parallelGets, tenantGets), lists: map[graph.Kind]*fair.Queue{},
		pending: map[graph.Ref]*read{}, repaid: map[string]time.Time{},
	}
	for _, kind := range Kinds() {
		s.lists[kind] = fair.New(1, 1)
	}
	return s
}

// join returns a read of ref that is sent after a time. The caller must leave it.
func (s *sharedReads) join(tenant string, ref graph.Ref, after time.Time) *read {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.pending[ref]
	if r == nil || !r.sent.IsZero() && !r.sent.After(after) {
		r = &read{ref: ref, tenants: map[string]bool{}, done: make(chan struct{})}
		r.ctx, r.cancel = context.WithCancel(context.Background())
		r.queueing, r.stopQueueing = context.WithCancel(r.ctx)
		s.pending[ref] = r
	}
	if r.sent.IsZero() && !r.tenants[tenant] {
		r.tenants[tenant] = true
		go s.send(tenant, r)
	}
	r.waiters++
	return r
}

func (s *sharedReads) leave(r *read) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.waiters--; r.waiters == 0 {
		r.cancel()
		s.forget(r)
	}
}

// forget keeps later callers from joining a read. mu must be held.
func (s *sharedReads) forget(r *read) {
	if s.pending[r.ref] == r {
		delete(s.pending, r.ref)
	}
}

// send waits for a tenant's turn, and sends the read unless another's came first.
func (s *sharedReads) send(tenant string, r *read) {
	queue, isList := s.gets, r.ref.Name == ""
	if isList {
		queue = s.lists[r.ref.Kind]
	}
	release, err := queue.Acquire(fair.WithTenant(r.queueing, tenant), 1)
	if err != nil {
		return
	}
	defer release()
	if !s.markSent(r) {
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, readTimeout)
	defer cancel()
	if err := s.fetch(ctx, r); err != nil {
		s.cache.log.Error(err, "a live read failed")
		// The cause names the object, which the writer who is told this may have no right to know.
		r.err = fmt.Errorf("reading a %s failed, and helmlatch's log has the cause", r.ref.Kind)
		if reason := apierrors.ReasonForError(err); reason != "" {
			r.err = fmt.Errorf("reading a %s: %s", r.ref.Kind, reason)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(r)
	if isList && r.ref.Kind != flux.KindPolicy { // Every denial lists the policies, which are few.
		s.charge(tenant, time.Since(r.sent))
	}
	close(r.done)
}

func (s *sharedReads) markSent(r *read) (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first = r.sent.IsZero(); first {
		r.sent = time.Now()
		r.stopQueueing()
	}
	return first
}

// charge counts a list against a tenant's share. mu must be held.
func (s *sharedReads) charge(tenant string, took time.Duration) {
	now := time.Now()
	maps.DeleteFunc(s.repaid, func(_ string, repaid time.Time) bool { return repaid.Before(now) })
	s.repaid[tenant] = now.Add(max(s.repaid[tenant].Sub(now), 0) + listShare*took)
}

// mayList reports whether a tenant has any of its share of lists left.
func (s *sharedReads) mayList(tenant string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Until(s.repaid[tenant]) < listShare*listBurst
}

func (s *sharedReads) fetch(ctx context.Context, r *read) (err error) {
	if isHeld(r.ref.Kind) {
		r.held, err = s.cache.client.held(ctx, r.ref)
		return err
	}
	_, err = s.cache.client.List(ctx, r.ref, "", func(o *flux.Object) {
		// A list must not be a second copy of the cache, but a GET restores an object that the cache has stripped.
		if cached := s.cache.reuse(o); r.ref.Name == "" || !cached.Stripped {
			o = cached
		}
		r.objects = append(r.objects, o)
	})
	if meansNone(r.ref.Kind, err) {
		return nil
	}
	return err
}
