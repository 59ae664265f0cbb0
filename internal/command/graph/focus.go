package graph

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// Focus returns the releases to focus on by the index of their graph, or nil for the whole of each.
// A bare name is that of any namespace, unless one is given.
func Focus(graphs []*graph.Graph, names []string, namespace string) (map[int][]graph.ID, error) {
	var wanted []graph.ID
	for _, name := range names {
		id := graph.ID{Namespace: namespace, Name: name}
		if before, after, ok := strings.Cut(name, "/"); ok {
			id = graph.ID{Namespace: before, Name: after}
		}
		wanted = append(wanted, id)
	}
	if len(wanted) == 0 && namespace == "" {
		return nil, nil
	}
	if len(wanted) == 0 {
		wanted = []graph.ID{{Namespace: namespace}}
	}

	focus := map[int][]graph.ID{}
	for _, want := range wanted {
		var others []graph.ID
		found := false
		for i, g := range graphs {
			for _, r := range g.Releases() {
				if (want.Namespace == "" || want.Namespace == r.Namespace) && (want.Name == "" || want.Name == r.Name) {
					focus[i], found = append(focus[i], r.ID), true
				}
				others = append(others, r.ID)
			}
		}
		if !found && want.Name == "" {
			return nil, fmt.Errorf("there is no release in namespace %s", want.Namespace)
		} else if !found {
			return nil, fmt.Errorf("--focus: there is no release %s%s", want, suggest.Among(want, others).In(" (%s)"))
		}
	}
	return focus, nil
}
