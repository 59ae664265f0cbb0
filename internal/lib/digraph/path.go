package digraph

import "slices"

// These searches are not gonum's, because it wants the whole graph built first, and admission looks at a corner of it.

// ShortestCycle returns a shortest cycle that leads from start to one of first, and back. It begins with start, and is nil if there is none.
func ShortestCycle[T comparable](start T, first []T, next func(T) []T) []T {
	via := map[T]T{}
	for queue, targets := []T{start}, first; ; targets = next(queue[0]) {
		for _, node := range targets {
			if _, seen := via[node]; !seen {
				via[node], queue = queue[0], append(queue, node)
			}
		}
		if last, closed := via[start]; closed {
			cycle := []T{last}
			for ; last != start; last = via[last] {
				cycle = append(cycle, via[last])
			}
			slices.Reverse(cycle)
			return cycle
		}
		if queue = queue[1:]; len(queue) == 0 {
			return nil
		}
	}
}

// Reachable returns the nodes that any of starts leads to, nearest first. It includes one of starts only if that is reached.
func Reachable[T comparable](starts []T, next func(T) []T) (reached []T) {
	seen := map[T]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		for _, node := range next(queue[0]) {
			if !seen[node] {
				seen[node] = true
				reached, queue = append(reached, node), append(queue, node)
			}
		}
	}
	return reached
}
