// Package memo remembers the results of a pure function, within bounded memory.
package memo

import (
	"strings"
	"sync"

	"k8s.io/utils/lru"
)

// A result is taken to grow with its key, so the keys' bytes are bounded as well as their number.
const (
	maxEntries  = 4096
	maxKeySize  = 8 << 10
	maxKeyBytes = 256 << 10
)

// Memo wraps a function of a string. It is safe for concurrent use.
type Memo[V any] struct {
	compute func(string) V
	results *lru.Cache

	adding   sync.Mutex
	keyBytes int
}

// New returns a Memo of compute.
func New[V any](compute func(string) V) *Memo[V] {
	m := &Memo[V]{compute: compute}
	m.results = lru.NewWithEvictionFunc(maxEntries, func(key lru.Key, _ any) {
		text, _ := key.(string)
		m.keyBytes -= len(text)
	})
	return m
}

// Get returns compute(key).
func (m *Memo[V]) Get(key string) V {
	cached, known := m.results.Get(key)
	result, _ := cached.(V)
	if !known {
		key = strings.Clone(key) // It may be a part of something large.
		if result = m.compute(key); len(key) <= maxKeySize {
			m.add(key, result)
		}
	}
	return result
}

func (m *Memo[V]) add(key string, result V) {
	m.adding.Lock()
	defer m.adding.Unlock()
	if _, known := m.results.Get(key); known {
		return
	}
	m.results.Add(key, result)
	for m.keyBytes += len(key); m.keyBytes > maxKeyBytes; {
		m.results.RemoveOldest()
	}
}
