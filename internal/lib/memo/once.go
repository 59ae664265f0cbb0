package memo

import "sync"

// Once computes the value of each key once, and keeps all of them, errors included. It is safe for concurrent use.
type Once[K comparable, V any] struct{ results sync.Map }

// Get returns what compute gave when it was first called for key.
func (o *Once[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	result, _ := o.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (V, error))()
}
