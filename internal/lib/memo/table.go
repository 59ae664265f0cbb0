package memo

import (
	"sync"
	"sync/atomic"
)

// Room is the number of bytes that some Tables may still keep. Its zero value has none.
type Room struct{ left atomic.Int64 }

// Add makes room for more bytes.
func (r *Room) Add(bytes int) { r.left.Add(int64(bytes)) }

// Take reports whether there is room for so many bytes, and uses it up.
func (r *Room) Take(bytes int) bool { return r.left.Add(-int64(bytes)) > 0 }

// Table is for work that passes over its input once, where a Memo would evict
// each result before its second use. It keeps results until its Room is used up.
// It is safe for concurrent use, and callers with one key wait for one result.
type Table[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() V
}

// Get returns the result for key, and calls compute if it has none. size is about how large the result is.
func (t *Table[K, V]) Get(room *Room, key K, size int, compute func() V) V {
	t.mu.Lock()
	result, known := t.results[key]
	if !known {
		const entrySize = 256
		if result = compute; room.Take(entrySize + size) {
			if t.results == nil {
				t.results = map[K]func() V{}
			}
			result = sync.OnceValue(compute)
			t.results[key] = result
		}
	}
	t.mu.Unlock()
	return result()
}
