// Package memo remembers the results of a pure function, within bounded memory.
package memo

import "k8s.io/utils/lru"

const (
	maxEntries = 4096
	maxKeySize = 2048
)

// Memo wraps a function of a string. It is safe for concurrent use.
type Memo[V any] struct {
	compute func(string) V
	results *lru.Cache
}

// New returns a Memo of compute.
func New[V any](compute func(string) V) *Memo[V] {
	return &Memo[V]{compute, lru.New(maxEntries)}
}

// Get returns compute(key).
func (m *Memo[V]) Get(key string) V {
	cached, _ := m.results.Get(key)
	result, ok := cached.(V)
	if !ok {
		if result = m.compute(key); len(key) <= maxKeySize {
			m.results.Add(key, result)
		}
	}
	return result
}
