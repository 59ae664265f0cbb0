package digraph

import "slices"

// ShortestPath returns a shortest path with both its ends, or nil. It is a breadth-first search of its
// own, because gonum's wants the whole graph built first, and admission looks at a corner of it.
func ShortestPath[T comparable](from, to T, next func(T) []T) []T {
	via := map[T]T{from: from}
	for queue := []T{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			path := []T{to}
			for at := to; at != from; at = via[at] {
				path = append(path, via[at])
			}
			slices.Reverse(path)
			return path
		}
		for _, node := range next(queue[0]) {
			if _, seen := via[node]; !seen {
				via[node] = queue[0]
				queue = append(queue, node)
			}
		}
	}
	return nil
}
