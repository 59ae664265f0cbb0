// Package delete deletes HelmReleases, dependents first.
package delete

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// Plan lists steps. The releases of one step are deleted together, and are gone before the next begins.
type Plan [][]graph.ID

// ErrStranded follows the list of the releases that a deletion would leave without a dependency.
var ErrStranded = errors.New("nothing was deleted: pass --with-dependents to delete those too")

// NewPlan orders the deletion of the named releases and, if asked, of all that depends on them. The order
// is also that of Kustomizations and CRDs. Nobody has declared those to be dependencies, so they add none to the plan.
func NewPlan(g *graph.Graph, named []graph.ID, withDependents bool) (Plan, error) {
	doomed := map[graph.ID]bool{}
	if withDependents {
		named = slices.Concat(named, g.Downstream(named...))
	}
	for _, id := range named {
		if g.Release(id) == nil {
			existing := lists.Map(g.Releases(), func(r *graph.Release) graph.ID { return r.ID })
			return nil, fmt.Errorf("there is no HelmRelease %s%s", id, suggest.Among(id, existing).In(": %s"))
		}
		doomed[id] = true
	}
	var stranded []error
	for _, id := range slices.SortedFunc(maps.Keys(doomed), graph.ID.Compare) {
		var staying []graph.ID
		for _, dependent := range g.Dependents(id) {
			if dependent.Terminating {
				// It is on its way out, but its uninstall may still need the dependency.
				doomed[dependent.ID] = true
			} else if !doomed[dependent.ID] {
				staying = append(staying, dependent.ID)
			}
		}
		if staying != nil {
			stranded = append(stranded, fmt.Errorf("%s is needed by %s", id, termtext.Some(staying, maxNames)))
		}
	}
	if stranded != nil {
		return nil, errors.Join(append(stranded, ErrStranded)...)
	}
	if len(doomed) == 0 {
		return nil, nil
	}
	allWaits := waits.New(g)
	allWaits.OrderByInventories(g)
	steps := allWaits.Waves(slices.SortedFunc(maps.Keys(doomed), graph.ID.Compare)...)
	slices.Reverse(steps)
	return steps, nil
}

// A release that stays is compared with the nearest maxAfter that come before it. A message lists maxNames.
const maxAfter, maxNames = 1000, 10

// Overtaken warns of releases that stay but may need one that goes: they use its CRDs, or Kustomizations put them after it.
func (p Plan) Overtaken(g *graph.Graph) (warnings []string) {
	doomed := map[graph.ID]bool{}
	for _, id := range slices.Concat(p...) {
		doomed[id] = true
	}
	warn := func(what string, after func(graph.ID) []waits.After) {
		var stay, needed []graph.ID
		for _, r := range g.Releases() {
			if doomed[r.ID] || r.Terminating {
				continue
			}
			earlier := after(r.ID)
			if i := slices.IndexFunc(earlier, func(a waits.After) bool { return doomed[a.ID] }); i >= 0 {
				stay, needed = append(stay, r.ID), append(needed, earlier[i].ID)
			}
		}
		if slices.SortFunc(needed, graph.ID.Compare); stay != nil {
			warnings = append(warnings, fmt.Sprintf("what %s %s stays, and may need it: %s. Name those too, to have them deleted first",
				what, termtext.Some(slices.Compact(needed), maxNames), termtext.Some(stay, maxNames)))
		}
	}
	allWaits := waits.New(g)
	warn("Kustomizations put after", func(id graph.ID) []waits.After {
		after, _ := allWaits.After(id, maxAfter)
		return after
	})
	users := allWaits.OrderByInventories(g)
	warn("uses the CRDs of", func(id graph.ID) []waits.After { return users[id] })
	return warnings
}
