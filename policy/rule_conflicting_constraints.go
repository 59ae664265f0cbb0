package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

func conflictingConstraintsRule() rule {
	return rule{
		Rule: Rule{
			ID:      "conflicting-constraints",
			Summary: "ranges of different dependents that no one version meets",
			Explanation: "Whichever version the dependency has, one of its dependents is held. Widen a range, " +
				"or give the dependents a release each.",
			Direct: Deny, Batch: Warn, Severity: Error,
		},
		check: conflictsOfRelease, checkWrite: conflictsAddedByWrite, holds: conflictHolds,
	}
}

// conflictsOfRelease reports one conflict for each dependency, on the last of its parties.
func conflictsOfRelease(in input) []Finding {
	if in.conflicts == nil {
		in.conflicts = map[graph.ID][]demand{}
	}
	var findings []Finding
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		conflict, known := in.conflicts[d.on]
		if !known {
			conflict = smallestConflict(nil, in.demandsOn(d.on))
			in.conflicts[d.on] = conflict
		}
		if len(conflict) > 0 && conflict[len(conflict)-1].from == in.release.ID {
			findings = append(findings, in.conflictFinding(conflict))
		}
	}
	return findings
}

func conflictsAddedByWrite(in input) []Finding {
	if in.write.New == nil {
		return nil
	}
	var findings []Finding
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		old, had := demandOn(in.previous(), d.on)
		if d.set.Empty() || had && old.set.SubsetOf(d.set) {
			continue
		}
		// Leave out those that it was at odds with already, lest they mask a new one.
		others := slices.DeleteFunc(in.demandsOn(d.on), func(other demand) bool {
			return other.from == d.from || had && old.set.Intersect(other.set).Empty()
		})
		if conflict := smallestConflict([]demand{d}, others); conflict != nil {
			if f := in.conflictFinding(conflict); !conflictHolds(in.before, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (x *run) demandsOn(id graph.ID) []demand {
	var demands []demand
	for _, r := range x.Graph.Dependents(id) {
		if d, ok := demandOn(r, id); ok && !x.hiddenFrom(r)(id) {
			demands = append(demands, d)
		}
	}
	return demands
}

// smallestConflict returns, sorted, demands that no version meets and of which
// none can be spared, or nil. It starts from the chosen ones, and each round
// adds the first of the others at which the intersection runs empty.
func smallestConflict(chosen, others []demand) []demand {
	for len(chosen) < 2 || !jointly(chosen).Empty() {
		common, found := jointly(chosen), -1
		for i, d := range others {
			if len(chosen) == 0 && i == 0 {
				common = d.set
			}
			if common = common.Intersect(d.set); common.Empty() {
				found = i
				break
			}
		}
		if found < 0 {
			return nil
		}
		chosen, others = append(chosen, others[found]), others[:found]
	}
	slices.SortFunc(chosen, func(a, b demand) int { return a.from.Compare(b.from) })
	return chosen
}

func jointly(demands []demand) graph.VersionSet {
	if len(demands) == 0 {
		return graph.VersionSet{}
	}
	common := demands[0].set
	for _, d := range demands[1:] {
		common = common.Intersect(d.set)
	}
	return common
}

func (in input) conflictFinding(conflict []demand) Finding {
	last := conflict[len(conflict)-1]
	f := Finding{
		Object:  graph.Ref{Kind: graph.KindRelease, ID: last.from},
		Related: []graph.ID{last.on},
		Field:   last.field,
		Fix:     "widen one of the ranges so that they overlap",
	}
	var needs []string
	for _, d := range conflict {
		need := fmt.Sprintf("%s needs %s", d.from, d)
		if in.hiddenFrom(in.release)(d.from) { // One tenant's wrong range must not stop another's right one.
			need, f.advisory = anotherNamespace+" needs another range", true
		}
		needs = append(needs, need)
		f.parties = append(f.parties, d.from)
	}
	f.Related = append(f.Related, f.parties[:len(f.parties)-1]...)
	f.Message = fmt.Sprintf("no version of %s suits all its dependents: %s", last.on, list(needs, "and"))
	return f
}

func conflictHolds(other *run, f Finding) bool {
	var demands []demand
	for _, id := range f.parties {
		d, ok := demandOn(other.Graph.Release(id), f.Related[0])
		if !ok {
			return false
		}
		demands = append(demands, d)
	}
	return jointly(demands).Empty()
}
