package cluster

import (
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// freeBytes of each object's Size are always kept. Few real objects have more.
const freeBytes = 8 << 10

// roomTiers says how much a namespace may have beyond that, and while the whole cache has how
// much. The last of the room goes to those that need little, so no one tenant can take it all.
var roomTiers = []struct{ namespace, all int }{{256 << 10, 80 << 20}, {4 << 20, 68 << 20}, {56 << 20, 56 << 20}}

// room bounds what the cache keeps of large objects. The zero value is empty.
type room struct {
	mu         sync.Mutex
	objects    map[graph.Ref]int
	namespaces map[string]int
	all        int
}

// fit takes room for a newly decoded object in place of its last version, or else strips it.
func (r *room) fit(o *flux.Object) {
	size := max(o.Size()-freeBytes, 0)
	r.mu.Lock()
	defer r.mu.Unlock()
	growth := size - r.objects[o.Ref]
	fits := growth <= 0
	for _, tier := range roomTiers {
		fits = fits || r.namespaces[o.Ref.Namespace]+growth <= tier.namespace && r.all+growth <= tier.all
	}
	if !fits {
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
		r.objects, r.namespaces = map[graph.Ref]int{}, map[string]int{}
	}
	growth := size - r.objects[ref]
	r.all += growth
	if r.namespaces[ref.Namespace] += growth; r.namespaces[ref.Namespace] == 0 {
		delete(r.namespaces, ref.Namespace)
	}
	if r.objects[ref] = size; size == 0 {
		delete(r.objects, ref)
	}
}
