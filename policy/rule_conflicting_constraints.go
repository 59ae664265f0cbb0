package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// maxPartiesShown is how many demands a conflict is narrowed down by, and names.
const maxPartiesShown = 8

var conflictingConstraintsRule = &Rule{
	ID:      "conflicting-constraints",
	Summary: "ranges of different dependents that no one version meets",
	Explanation: "The ranges that several releases ask of one dependency do not overlap, so one of them always waits. " +
		"Widen a range.",
	Direct: Deny, Batch: Warn, Severity: Error,
	check: conflictsOf, checkWrite: conflictsOfWrite, holds: conflictHolds,
}

var conflictWork = neighbourWork("conflicting-constraints")

// conflictsOf reports one conflict for each dependency, on the last of its parties.
func conflictsOf(in input) (findings []Finding) {
	if in.conflicts == nil {
		in.conflicts = map[graph.ID][]demand{}
	}
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		conflict, known := in.conflicts[d.on]
		if !known {
			demands, skipped := demandsOn(in.state, d.on, conflictWork)
			if findings = append(findings, skipped...); len(demands) > 1 || len(skipped) > 0 {
				conflict = smallestConflict(nil, demands)
				in.conflicts[d.on] = conflict
			}
		}
		if len(conflict) > 0 && conflict[len(conflict)-1].from == in.release.ID {
			findings = append(findings, conflictFinding(in, conflict))
		}
	}
	return findings
}

func conflictsOfWrite(in input) []Finding {
	if in.write.New == nil {
		return nil
	}
	var findings []Finding
	for _, d := range demandsOf(in.release.ID, in.dependencies()) {
		old, had := demandOn(in.previous(), d.on)
		if d.set.Empty() || had && old.set.SubsetOf(d.set) {
			continue
		}
		others, skipped := demandsOn(in.state, d.on, conflictWork)
		findings = append(findings, skipped...)
		// Leave out the demands that it conflicted with before, so that they cannot hide a new conflict.
		others = slices.DeleteFunc(others, func(other demand) bool {
			return other.from == d.from || had && old.set.Intersect(other.set).Empty()
		})
		conflict, refuses := ownConflict(in, d, others), true
		if conflict == nil {
			conflict, refuses = smallestConflict([]demand{d}, others), false
		}
		if conflict != nil {
			if f := conflictFinding(in, conflict); !conflictHolds(in.before, f) {
				f.Advisory = !refuses
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// ownConflict returns a conflict that the written demand is to blame for, or nil. The other parties are
// of its own namespace, and without it they would suit each other and the dependency's version.
func ownConflict(in input, d demand, others []demand) []demand {
	var declared graph.Declared
	if target := in.Graph.Release(d.on); target != nil {
		declared = in.Graph.Version(target)
	}
	conflict := smallestConflict([]demand{d}, slices.DeleteFunc(slices.Clone(others), func(other demand) bool {
		return other.from.Namespace != d.from.Namespace || other.fit(declared) == outside
	}))
	if conflict == nil || jointly(slices.DeleteFunc(slices.Clone(conflict), func(other demand) bool { return other.from == d.from })).Empty() {
		return nil
	}
	return conflict
}

// smallestConflict returns, sorted, demands that no version meets, or nil. It
// starts from the chosen ones, and each round adds the first of the others at
// which the intersection runs empty. Unless it takes more than maxPartiesShown
// rounds, none of them can be spared.
func smallestConflict(chosen, others []demand) []demand {
	if all := slices.Concat(chosen, others); len(all) < 2 || !jointly(all).Empty() {
		return nil
	}
	for len(chosen) < 2 || !jointly(chosen).Empty() {
		if len(chosen) == maxPartiesShown {
			chosen = append(chosen, others...)
			break
		}
		common := others[0].set
		if len(chosen) > 0 {
			common = jointly(chosen)
		}
		found := firstToEmpty(common, others)
		chosen, others = append(chosen, others[found]), others[:found]
	}
	slices.SortFunc(chosen, func(a, b demand) int { return a.from.Compare(b.from) })
	return chosen
}

// firstToEmpty returns the index of the demand that leaves nothing of common. There must be one.
func firstToEmpty(common graph.VersionSet, demands []demand) int {
	half := len(demands) / 2
	if half == 0 {
		return 0
	}
	if left := common.Intersect(jointly(demands[:half])); !left.Empty() {
		return half + firstToEmpty(left, demands[half:])
	}
	return firstToEmpty(common, demands[:half])
}

// jointly intersects by halves. One by one, a set with many holes would be copied for each demand.
func jointly(demands []demand) graph.VersionSet {
	if len(demands) == 1 {
		return demands[0].set
	}
	return jointly(demands[:len(demands)/2]).Intersect(jointly(demands[len(demands)/2:]))
}

func conflictFinding(in input, conflict []demand) Finding {
	last := conflict[len(conflict)-1]
	f := Finding{
		Object:  graph.Ref{Kind: graph.KindRelease, ID: last.from},
		Related: []graph.ID{last.on},
		Field:   last.field,
		Fix:     "widen one of the ranges so that they overlap",
	}
	var needs []string
	hidden := in.hiddenFrom(in.release)
	for _, d := range conflict {
		need := fmt.Sprintf("%s needs %s", d.from, d)
		if in.conceals(in.release, releaseRef(d.from)) {
			need = anotherNamespace + " needs another range"
		}
		f.Advisory = f.Advisory || hidden(d.from)
		needs = append(needs, need)
		f.Parties = append(f.Parties, d.from)
		f.Causes = append(f.Causes, Place{Object: graph.Ref{Kind: graph.KindRelease, ID: d.from}, Field: d.field})
	}
	if more := len(needs) - maxPartiesShown; more > 0 {
		needs = append(needs[:maxPartiesShown], fmt.Sprintf("%d more have ranges", more))
	}
	f.Related = append(f.Related, f.Parties[:len(f.Parties)-1]...)
	f.Message = fmt.Sprintf("no version of %s suits all its dependents: %s", last.on, list(needs, "and"))
	return f
}

func conflictHolds(other *state, f Finding) bool {
	var demands []demand
	for _, id := range f.Parties {
		d, ok := demandOn(other.Graph.Release(id), f.Related[0])
		if !ok {
			return false
		}
		demands = append(demands, d)
	}
	return jointly(demands).Empty()
}
