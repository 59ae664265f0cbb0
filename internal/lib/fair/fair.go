// Package fair shares a limited resource between tenants, so that one with a
// long backlog delays only itself.
package fair

import (
	"context"
	"slices"
	"sync"
)

type tenantKey struct{}

// WithTenant returns a context whose work counts against a tenant's share.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Tenant returns the tenant of a context. All contexts without one share "".
func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

// Queue is a weighted semaphore with self-clocked fair queueing: tenants that
// wait get equal weight over time, and each is served in its own order of
// arrival. It is safe for concurrent use.
type Queue struct {
	total, perTenant int

	mu   sync.Mutex
	used int
	// clock is the tag of the request that was served last.
	clock int64
	// tenants has those that use the resource or wait for it.
	tenants map[string]*tenant
}

type tenant struct {
	name    string
	used    int
	waiting []*request
	// tag is the clock at which its first waiting request is due.
	tag int64
}

type request struct {
	weight  int
	granted chan struct{}
}

// New returns a queue that lends out a total weight at once, and perTenant of it to one tenant.
func New(total, perTenant int) *Queue {
	return &Queue{total: total, perTenant: min(perTenant, total), tenants: map[string]*tenant{}}
}

// Acquire waits for the turn of the context's tenant. A weight above a tenant's
// share takes the whole share. Unless it fails, release must be called once.
func (q *Queue) Acquire(ctx context.Context, weight int) (release func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r := &request{weight: min(weight, q.perTenant), granted: make(chan struct{})}
	t := q.enqueue(Tenant(ctx), r)
	release = func() { q.leave(t, r) }
	select {
	case <-r.granted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, context.Cause(ctx)
	}
}

// Do calls work in the turn of the context's tenant, with a weight of 1.
func (q *Queue) Do(ctx context.Context, work func()) error {
	release, err := q.Acquire(ctx, 1)
	if err != nil {
		return err
	}
	defer release()
	work()
	return nil
}

func (q *Queue) enqueue(name string, r *request) *tenant {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.tenants[name]
	if t == nil {
		t = &tenant{name: name}
		q.tenants[name] = t
	}
	t.waiting = append(t.waiting, r)
	if len(t.waiting) == 1 {
		q.schedule(t)
	}
	q.grant()
	return t
}

// leave gives back what a request was granted, or takes it out of the queue.
func (q *Queue) leave(t *tenant, r *request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(t.waiting, r); i < 0 {
		t.used -= r.weight
		q.used -= r.weight
	} else {
		q.dequeue(t, i)
	}
	if t.used == 0 && len(t.waiting) == 0 && q.tenants[t.name] == t {
		delete(q.tenants, t.name)
	}
	q.grant()
}

func (q *Queue) dequeue(t *tenant, i int) {
	t.waiting = slices.Delete(t.waiting, i, i+1)
	if i == 0 && len(t.waiting) > 0 {
		q.schedule(t)
	}
}

func (q *Queue) schedule(t *tenant) { t.tag = q.clock + int64(t.waiting[0].weight) }

// grant serves requests in the order of their tags. It stops at one that does
// not fit yet, which smaller ones could otherwise overtake for ever.
func (q *Queue) grant() {
	for {
		var next *tenant
		for _, t := range q.tenants {
			if len(t.waiting) > 0 && t.used+t.waiting[0].weight <= q.perTenant && (next == nil || t.tag < next.tag) {
				next = t
			}
		}
		if next == nil || q.used+next.waiting[0].weight > q.total {
			return
		}
		r := next.waiting[0]
		next.used += r.weight
		q.used += r.weight
		q.clock = max(q.clock, next.tag)
		q.dequeue(next, 0)
		close(r.granted)
	}
}
