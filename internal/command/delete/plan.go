// Package teardown deletes HelmReleases, dependents first.
package teardown

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// Plan lists steps. The releases of one step are deleted together, and are gone before the next begins.
type Plan [][]graph.ID

// StrandedError names the releases that a deletion would leave without a dependency.
type StrandedError struct {
	// Dependents holds them for each release that was to be deleted.
	Dependents map[graph.ID][]graph.ID
}

func (e *StrandedError) Error() string {
	var lines []string
	for _, id := range slices.SortedFunc(maps.Keys(e.Dependents), graph.ID.Compare) {
		lines = append(lines, fmt.Sprintf("%s is needed by %s", id, join(e.Dependents[id])))
	}
	return strings.Join(lines, "\n")
}

// NewPlan orders the deletion of the named releases and, if asked, of all that depends on them.
func NewPlan(g *graph.Graph, named []graph.ID, withDependents bool) (Plan, error) {
	doomed := graph.New()
	for _, id := range named {
		if g.Release(id) == nil {
			return nil, notFound(g, id)
		}
		doomed.Put(g.Release(id))
	}
	if withDependents {
		for _, id := range g.Downstream(named...) {
			doomed.Put(g.Release(id))
		}
	}
	stranded := map[graph.ID][]graph.ID{}
	for _, r := range doomed.Releases() {
		for _, dependent := range g.Dependents(r.ID) {
			if dependent.Terminating {
				// It is on its way out, but its uninstall may still need the dependency.
				doomed.Put(dependent)
			} else if doomed.Release(dependent.ID) == nil {
				stranded[r.ID] = append(stranded[r.ID], dependent.ID)
			}
		}
	}
	if len(stranded) > 0 {
		return nil, &StrandedError{stranded}
	}
	steps := doomed.Waves()
	slices.Reverse(steps)
	return steps, nil
}

// Equal reports whether two plans delete the same releases in the same order.
func (p Plan) Equal(other Plan) bool { return slices.EqualFunc(p, other, slices.Equal) }

// Releases returns the releases in order.
func (p Plan) Releases() []graph.ID { return slices.Concat(p...) }

func notFound(g *graph.Graph, id graph.ID) error {
	var neighbours []string
	var namesakes []graph.ID
	for _, r := range g.Releases() {
		if r.Namespace == id.Namespace {
			neighbours = append(neighbours, r.Name)
		} else if r.Name == id.Name {
			namesakes = append(namesakes, r.ID)
		}
	}
	if near := suggest.Nearest(id.Name, neighbours); near != "" {
		namesakes = append(namesakes, graph.ID{Namespace: id.Namespace, Name: near})
	}
	if len(namesakes) == 0 {
		return fmt.Errorf("there is no HelmRelease %s", id)
	}
	return fmt.Errorf("there is no HelmRelease %s: did you mean %s?", id, join(namesakes))
}

func join(ids []graph.ID) string {
	const most = 10
	var names []string
	for _, id := range ids[:min(len(ids), most)] {
		names = append(names, id.String())
	}
	if len(ids) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(ids)-most)
	}
	return strings.Join(names, ", ")
}
