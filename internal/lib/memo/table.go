package memo

import (
	"sync"
	"sync/atomic"
)

// Room bounds the bytes that some Tables keep.
type Room struct {
	Size int64
	used atomic.Int64
}

// Take reports whether there is room for so many bytes, and uses it up.
func (r *Room) Take(bytes int) bool { return r.used.Add(int64(bytes)) < r.Size }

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
