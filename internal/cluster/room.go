package cluster

import (
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

// freeBytes of each object's Size are always kept. Few real objects have more.
const freeBytes = 8 << 10

// roomTiers says how much a namespace may have beyond that, and while the whole cache has how much.
var roomTiers = []fair.Tier{{Tenant: 256 << 10, Total: 80 << 20}, {Tenant: 4 << 20, Total: 68 << 20}, {Tenant: 56 << 20, Total: 56 << 20}}

// room bounds what the cache keeps of large objects. The zero value is empty.
type room struct {
	mu      sync.Mutex
	objects map[graph.Ref]int
	used    fair.Room
}

// fit takes room for a newly decoded object in place of its last version, or else strips it.
func (r *room) fit(o *flux.Object) {
	size := max(o.Size()-freeBytes, 0)
	r.mu.Lock()
	defer r.mu.Unlock()
	if growth := size - r.objects[o.Ref]; growth > 0 && !r.used.Fits(roomTiers, o.Ref.Namespace, growth) {
		o.Strip()
		size = 0
	}
	r.set(o.Ref, size)
}

// release gives back the room of the objects that are gone.
func (r *room) release(gone func(graph.Ref) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ref := range r.objects {
		if gone(ref) {
			r.set(ref, 0)
		}
	}
}

// set needs mu held.
func (r *room) set(ref graph.Ref, size int) {
	if r.objects == nil {
		r.objects = map[graph.Ref]int{}
	}
	r.used.Take(ref.Namespace, size-r.objects[ref])
	if r.objects[ref] = size; size == 0 {
		delete(r.objects, ref)
	}
}
