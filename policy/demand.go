package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// demand is all that one release asks of the version of one dependency.
type demand struct {
	from, on graph.ID
	set      graph.VersionSet
	// ranges are the texts that set is the intersection of.
	ranges []string
	// field points at the first of them.
	field string
	// intervals counts those of all the ranges, as a measure of the work on them.
	intervals int
}

const maxRangesShown = 4

func (d demand) String() string {
	if more := len(d.ranges) - maxRangesShown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(d.ranges[:maxRangesShown], " and "), more)
	}
	return strings.Join(d.ranges, " and ")
}

func demandsOf(from graph.ID, entries []graph.Edge) []demand {
	var demands []demand
	for _, e := range entries {
		if e.Range == nil {
			continue
		}
		i := slices.IndexFunc(demands, func(d demand) bool { return d.on == e.ID })
		if i < 0 {
			demands = append(demands, demand{from, e.ID, e.Range.Set(), []string{e.Range.String()}, e.Field + "/version", e.Range.Set().Intervals()})
		} else if !slices.Contains(demands[i].ranges, e.Range.String()) {
			demands[i].set = demands[i].set.Intersect(e.Range.Set())
			demands[i].ranges = append(demands[i].ranges, e.Range.String())
			demands[i].intervals += e.Range.Set().Intervals()
		}
	}
	return demands
}

// demandOn returns what r asks of one dependency, if that is something that a
// version could meet.
func demandOn(r *graph.Release, on graph.ID) (demand, bool) {
	if r == nil {
		return demand{}, false
	}
	entries := make([]graph.Edge, 0, 2)
	for _, e := range r.Dependencies {
		if e.ID == on && e.Range != nil {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		return demand{}, false
	}
	d := demandsOf(r.ID, entries)[0]
	return d, !d.set.Empty()
}

// demandsOn returns what a release's dependents ask of it, and a finding for each that the budget leaves out.
// One that has no right to depend on the release asks nothing.
func demandsOn(st *state, id graph.ID, work budget) (demands []demand, skipped []Finding) {
	for _, r := range st.Graph.Dependents(id) {
		if !st.affords(work, r.Namespace, 100+len(r.Dependencies)) {
			skipped = append(skipped, leftOut(r))
			continue
		}
		d, ok := demandOn(r, id)
		if st.spend(work, r.Namespace, 200*d.intervals*(1+len(d.ranges)/16)); ok && !st.hiddenFrom(r)(id) {
			demands = append(demands, d)
		}
	}
	return demands, skipped
}

// fit is how a declared version relates to a demand.
type fit int

const (
	inside fit = iota
	partlyInside
	outside
	unknownFit
)

func (d demand) fit(declared graph.Declared) fit {
	switch {
	case !declared.Known():
		return unknownFit
	case declared.Set().SubsetOf(d.set):
		return inside
	case declared.Set().Intersect(d.set).Empty():
		return outside
	}
	return partlyInside
}

// excludes reports whether a text is a version, and one that does not meet the demand.
func (d demand) excludes(version string) bool {
	v, err := graph.ParseVersion(version)
	return err == nil && !d.set.Contains(v)
}

// eachDemand calls judge for each of the release's demands that some version
// could meet and whose dependency exists.
func (in input) eachDemand(judge func(d demand, target *graph.Release, declared graph.Declared)) {
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		if target := in.Graph.Release(d.on); target != nil && !d.set.Empty() {
			judge(d, target, in.Graph.Version(target))
		}
	}
}

// running is a clause on the deployed version, if there is one.
func running(r *graph.Release) string {
	if r.Deployed == "" {
		return ""
	}
	return " (" + r.Deployed + " is deployed)"
}
