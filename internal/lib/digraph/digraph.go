// Package digraph runs gonum's algorithms on nodes of any type. Edges to a node
// that is not listed, and from a node to itself, are ignored.
package digraph

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// Components returns the strongly connected components, each after those that it has an edge to.
func Components[T comparable](nodes []T, next func(T) []T) [][]T {
	return named(nodes, topo.TarjanSCC(numbered(nodes, next)))
}

// CyclicComponents returns the components of more than one node.
func CyclicComponents[T comparable](nodes []T, next func(T) []T) [][]T {
	return slices.DeleteFunc(Components(nodes, next), func(component []T) bool { return len(component) == 1 })
}

// Cycles returns every elementary cycle. Their number can be exponential.
func Cycles[T comparable](nodes []T, next func(T) []T) [][]T {
	cycles := named(nodes, topo.DirectedCyclesIn(numbered(nodes, next)))
	for i, cycle := range cycles {
		cycles[i] = cycle[1:] // gonum repeats the first node.
	}
	return cycles
}

func numbered[T comparable](nodes []T, next func(T) []T) *simple.DirectedGraph {
	directed := simple.NewDirectedGraph()
	numbers := make(map[T]simple.Node, len(nodes))
	for i, node := range nodes {
		numbers[node] = simple.Node(i)
		directed.AddNode(simple.Node(i))
	}
	for _, node := range nodes {
		for _, target := range next(node) {
			if to, listed := numbers[target]; listed && target != node {
				directed.SetEdge(simple.Edge{F: numbers[node], T: to})
			}
		}
	}
	return directed
}

func named[T any](nodes []T, groups [][]graph.Node) [][]T {
	all := make([][]T, len(groups))
	for i, group := range groups {
		for _, n := range group {
			all[i] = append(all[i], nodes[n.ID()])
		}
	}
	return all
}
