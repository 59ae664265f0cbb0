package cluster

import (
	"bytes"
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Cache follows the cluster, and makes a new State of each change. It is safe
// for concurrent use, and its readers take no lock.
type Cache struct {
	client *Client
	log    logr.Logger
	reads  *sharedReads
	room   room

	// deleted holds the UIDs of the objects that were deleted lately.
	deleted *utilcache.LRUExpireCache

	loaded  chan struct{}
	changed chan struct{}
	// markLoaded closes loaded, once.
	markLoaded func()

	latest atomic.Pointer[State]
	// writing orders the changes of the kinds.
	writing sync.Mutex
}

// NewCache returns a cache, which is empty until it runs.
func NewCache(client *Client, log logr.Logger) *Cache {
	c := &Cache{client: client, log: log, loaded: make(chan struct{}), changed: make(chan struct{}, 1)}
	c.reads, c.deleted = newSharedReads(c), utilcache.NewLRUExpireCache(maxDeleted)
	c.markLoaded = sync.OnceFunc(func() { close(c.loaded) })
	c.latest.Store(newState())
	return c
}

// Run follows the cluster until ctx ends, through any error.
func (c *Cache) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, kind := range allKinds() {
		group.Go(func() { (&follower{cache: c, kind: kind}).run(ctx) })
	}
	group.Wait()
}

// Loaded is closed once every kind has been listed.
func (c *Cache) Loaded() <-chan struct{} { return c.loaded }

// Changed gets a value when the cache has changed. It is for one receiver.
func (c *Cache) Changed() <-chan struct{} { return c.changed }

// Current reports whether the cache is loaded and none of its watches is broken.
func (c *Cache) Current() bool { return len(c.Snapshot().stale()) == 0 }

// Snapshot returns the latest state, in constant time.
func (c *Cache) Snapshot() *State { return c.latest.Load() }

// Count returns the number of objects of a kind.
func (c *Cache) Count(kind graph.Kind) int { return c.Snapshot().counts[kind] }

// Get returns a cached object, or nil.
func (c *Cache) Get(ref graph.Ref) *flux.Object { return c.Snapshot().Get(ref) }

// A deletion is remembered for longer than a claim lasts. If one is forgotten early, its claim is only left to expire.
const maxDeleted, deletedFor = 1024, 2 * time.Minute

// SawDeleted reports whether an object with that UID was deleted lately. The webhook is not called
// for every deletion, and the ledger may never see an object that was stored for a moment only.
func (c *Cache) SawDeleted(uid string) bool {
	_, found := c.deleted.Get(uid)
	return found
}

// reuse returns the cached object if o is the same, and o otherwise, so that a
// list is no second copy of the cache. The cached one may be stripped. A changed CRD can
// give one resourceVersion other fields, which shows in a release's manifest.
func (c *Cache) reuse(o *flux.Object) *flux.Object {
	cached := c.Get(o.Ref)
	switch {
	case cached == nil || cached.UID != o.UID || cached.ResourceVersion != o.ResourceVersion:
	case cached.Stripped, o.Ref.Kind == flux.KindNamespace:
		return cached
	case cached.Node == nil:
	case o.Release() != nil && bytes.Equal(cached.Release().Manifest, o.Release().Manifest), reflect.DeepEqual(cached.Node, o.Node):
		return cached
	}
	return o
}

// admit returns what the cache is to keep of a newly decoded object.
func (c *Cache) admit(o *flux.Object) *flux.Object {
	if cached := c.reuse(o); cached != o && !cached.Stripped {
		return cached
	}
	c.room.fit(o)
	return o
}

func (c *Cache) change(next func(*State) *State) {
	c.writing.Lock()
	defer c.writing.Unlock()
	state := next(c.Snapshot())
	if c.latest.Swap(state) == state {
		return
	}
	if len(state.stale()) == 0 {
		c.markLoaded()
	}
	select {
	case c.changed <- struct{}{}:
	default:
	}
}
