// Package delete deletes HelmReleases, dependents first.
package delete

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// Plan lists steps. The releases of one step are deleted together, and are gone before the next begins.
type Plan [][]graph.ID

// StrandedError names the releases that a deletion would leave without a dependency.
type StrandedError struct {
	// Dependents lists them for each release that was to be deleted.
	Dependents map[graph.ID][]graph.ID
}

func (e *StrandedError) Error() string {
	var lines []string
	for _, id := range slices.SortedFunc(maps.Keys(e.Dependents), graph.ID.Compare) {
		lines = append(lines, fmt.Sprintf("%s is needed by %s", id, join(e.Dependents[id])))
	}
	return strings.Join(lines, "\n")
}

// NewPlan orders the deletion of the named releases and, if asked, of all that depends on them. The order
// is also that of Kustomizations and CRDs. Nobody has declared those to be dependencies, so they add none to the plan.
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
	var ids []graph.ID
	for _, r := range doomed.Releases() {
		ids = append(ids, r.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	allWaits := waits.New(g)
	allWaits.OrderByInventories(g)
	steps := allWaits.Waves(ids...)
	slices.Reverse(steps)
	return steps, nil
}

// maxAfter bounds the releases that one which stays is compared with.
const maxAfter = 1000

// Overtaken returns warnings of the releases that stay, although they use the CRDs of some that go or Kustomizations put them after those.
func (p Plan) Overtaken(g *graph.Graph) (warnings []string) {
	doomed := map[graph.ID]bool{}
	for _, id := range p.Releases() {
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
				what, join(slices.Compact(needed)), join(stay)))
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

// Releases returns the releases in order.
func (p Plan) Releases() []graph.ID { return slices.Concat(p...) }

func notFound(g *graph.Graph, id graph.ID) error {
	var existing []graph.ID
	for _, r := range g.Releases() {
		existing = append(existing, r.ID)
	}
	return fmt.Errorf("there is no HelmRelease %s%s", id, suggest.Among(id, existing).In(": %s"))
}

func join(ids []graph.ID) string {
	const maxNames = 10
	return termtext.Some(ids, maxNames)
}
