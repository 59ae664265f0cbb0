package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

func rolloutOrderRule() rule {
	return rule{
		Rule: Rule{
			ID:      "rollout-order",
			Summary: "with --base: a running release will meet a dependency outside its old range, or both move and nothing orders them",
			Explanation: "A gate holds a release's upgrade until its dependency is in range, but nothing holds the dependency back, " +
				"so the old version runs against the new dependency for a while. Every lockstep revert does this. " +
				"Without a range that excludes the dependency's old version, either may be upgraded first.",
			Severity: Warning,
		},
		check: func(in input) []Finding {
			if in.Base == nil || !in.moves(in.release) {
				return nil
			}
			var findings []Finding
			in.eachDependency(func(d graph.Dependency, target *graph.Release) {
				if target != nil && target != in.release && in.moves(target) {
					findings = append(findings, in.rolloutFindings(d, target)...)
				}
			})
			return findings
		},
	}
}

// moves reports whether a release of the base changes from one known version to another.
func (x *run) moves(r *graph.Release) bool {
	old := x.Base.Release(r.ID)
	if old == nil || r.Suspended {
		return false
	}
	from, to := x.Base.Version(old), x.Graph.Version(r)
	return from.Known() && to.Known() && (!from.Set().SubsetOf(to.Set()) || !to.Set().SubsetOf(from.Set()))
}

func (in input) rolloutFindings(d graph.Dependency, target *graph.Release) []Finding {
	r, old := in.release, in.Base.Release(in.release.ID)
	from, to := in.Base.Version(in.Base.Release(target.ID)), in.Graph.Version(target)
	needs, ranged := demandOn(r, target.ID)
	field := d.Field + "/name"
	if ranged {
		field = needs.field
	}
	if ranged && needs.fit(to) == outside { // That is a version-mismatch.
		return nil
	}
	if needed, ok := demandOn(old, target.ID); ok && needed.fit(to) == outside && needed.fit(from) != outside {
		return []Finding{in.finding(field,
			fmt.Sprintf("%s %s needs %s %s, and may still be running when that moves from %s to %s",
				r.ID, in.Base.Version(old), target.ID, needed, from, to),
			fmt.Sprintf("first roll out a version of %s that accepts both, or accept that gap", r.ID), target.ID)}
	}
	gated := ranged && !r.GatesOff && needs.fit(from) == outside
	ownCheck := slices.ContainsFunc(r.Dependencies, func(e graph.Dependency) bool { return e.ID == target.ID && e.ReadyExpr != "" })
	if gated || ownCheck || in.appliedAfter(r, target) {
		return nil
	}
	fix := fmt.Sprintf("if %s must go first, give %s a range on it that excludes %s, or change them in separate commits", target.ID, r.ID, from)
	if r.GatesOff {
		fix = "remove the annotation helmlatch.io/gate, or change them in separate commits"
	}
	return []Finding{in.finding(field,
		fmt.Sprintf("%s moves to %s and its dependency %s to %s, and nothing orders the two upgrades", r.ID, in.Graph.Version(r), target.ID, to),
		fix, target.ID)}
}

// appliedAfter reports whether Kustomizations hold r's new version back until
// target's is Ready.
func (x *run) appliedAfter(r, target *graph.Release) bool {
	// A new tag leaves the release's generation as it is, so it looks Ready all along.
	if target.ChartRef != nil {
		return false
	}
	versioned := r.Ref()
	if r.ChartRef != nil {
		versioned = *r.ChartRef
	}
	if x.appliers == nil {
		x.appliers = appliersIn(x.Graph)
	}
	for _, k := range x.appliers[versioned] {
		if !slices.ContainsFunc(prerequisites(x.Graph, k), func(earlier *graph.Kustomization) bool {
			return slices.Contains(x.appliers[target.Ref()], earlier) && (earlier.Wait || slices.Contains(earlier.HealthChecks, target.Ref()))
		}) {
			return false
		}
	}
	return len(x.appliers[versioned]) > 0
}
