package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

var rolloutOrderRule = &Rule{
	ID:      "rollout-order",
	Summary: "with --base: a running release will meet a dependency outside its old range, or both move and nothing orders them",
	Explanation: "During the rollout, a release may run against a version of its dependency that it was not written for. " +
		"Either the dependency leaves the old range, or both change and nothing orders them. If the dependency must go " +
		"first, use separate commits or a range that excludes its old version.",
	Severity: Warning,
	check: func(in input) []Finding {
		if in.Base == nil || !moves(in.state, in.release) && !changesValues(in.state, in.release) {
			return nil
		}
		var findings []Finding
		in.eachDependency(func(d graph.Edge, target *graph.Release) {
			switch {
			case target == nil || target == in.release:
			case moves(in.state, in.release) && moves(in.state, target):
				if !in.oneLine(in.versionPlace(in.release), in.versionPlace(target)) {
					findings = append(findings, rolloutFindings(in, d, target)...)
				}
			case changesValues(in.state, in.release) && changesValues(in.state, target) && !ordersValues(in, target) &&
				!in.oneLine(in.valuesPlace(in.release), in.valuesPlace(target)):
				findings = append(findings, in.finding(d.Field+"/name",
					fmt.Sprintf("the values of %s and of its dependency %s both change, and nothing orders the two upgrades", in.release.ID, target.ID),
					fmt.Sprintf("if %s must go first, change them in separate commits", target.ID), target.ID).
					Because(Place{Object: in.release.Ref(), Field: "/spec/valuesFrom"}, Place{Object: target.Ref(), Field: "/spec/valuesFrom"}))
			}
		})
		return findings
	},
}

// moves reports whether a release of the base changes from one known version to another.
func moves(st *state, r *graph.Release) bool {
	old := st.Base.Release(r.ID)
	if old == nil || r.Suspended {
		return false
	}
	from, to := st.Base.Version(old), st.Graph.Version(r)
	return from.Known() && to.Known() && (!from.Set().SubsetOf(to.Set()) || !to.Set().SubsetOf(from.Set()))
}

// oneLine reports whether two fields get their value from one line: of a shared object or patch, or by one variable.
// They cannot then be changed in separate commits.
func (st *state) oneLine(a, b Place) bool {
	one, other := st.Inventory.Get(a.Object), st.Inventory.Get(b.Object)
	if a == b || one == nil || other == nil {
		return a == b
	}
	x, y := one.Locate(a.Field), other.Locate(b.Field)
	variables := graph.Variables(x.Text)
	// All that a chart renders is located at its release.
	return x.Line > 0 && x == y && one.Owner.Kind != graph.KindRelease || len(variables) > 0 && slices.Equal(variables, graph.Variables(y.Text))
}

// versionPlace returns the field that sets a release's version.
func (st *state) versionPlace(r *graph.Release) Place {
	if old := st.Base.Release(r.ID); r.ChartRef != nil && (old.ChartRef == nil || *old.ChartRef != *r.ChartRef) {
		return Place{Object: r.Ref(), Field: "/spec/chartRef/name"}
	}
	place := versionPlaces(r)[0]
	if o := st.Inventory.Get(place.Object); o != nil {
		for _, name := range []string{"ref/tag", "ref/semver"} {
			if pointer := path.Join(path.Dir(versionPlaces(r)[0].Field), name); field.At(o.JSON, pointer).Exists() {
				place.Field = pointer
			}
		}
	}
	return place
}

// valuesPlace returns the first value that changes, or else the ConfigMap or Secret that does.
func (st *state) valuesPlace(r *graph.Release) Place {
	change := st.plan().Of(r.ID)
	if !change.Values && len(change.Settings) == 1 {
		return Place{Object: change.Settings[0], Field: "/data"}
	}
	return Place{Object: r.Ref(), Field: change.Field}
}

func rolloutFindings(in input, d graph.Edge, target *graph.Release) []Finding {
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
			fmt.Sprintf("first roll out a version of %s that accepts both, or accept that gap", r.ID), target.ID).Because(versionPlaces(target)...)}
	}
	if heldFor(in, target) || appliedAfter(in.state, r, target) {
		return nil
	}
	fix := fmt.Sprintf("if %s must go first, give %s a range on it that excludes %s, or change them in separate commits", target.ID, r.ID, from)
	if in.lacksGates() {
		fix = "change them in separate commits: a range orders them only on Flux 2.7 or newer"
	} else if r.GatesOff {
		fix = "remove the annotation helmlatch.io/gate, or change them in separate commits"
	}
	return []Finding{in.finding(field,
		fmt.Sprintf("%s moves to %s and its dependency %s to %s, and nothing orders the two upgrades", r.ID, in.Graph.Version(r), target.ID, to),
		fix, target.ID).Because(versionPlaces(target)...)}
}

// heldFor reports whether a gate or the release's own readyExpr tells target's new state from its old one.
func heldFor(in input, target *graph.Release) bool {
	r, old := in.release, in.Base.Release(in.release.ID)
	needs, ranged := demandOn(r, target.ID)
	if ranged && !r.GatesOff && !in.lacksGates() && moves(in.state, target) && needs.fit(in.Base.Version(in.Base.Release(target.ID))) == outside {
		return true
	}
	return slices.ContainsFunc(r.Dependencies, func(d graph.Edge) bool {
		// An expression that stays as it was, and does not read the release, was true before and still is.
		changes := strings.Contains(d.ReadyExpr, "self") ||
			!slices.ContainsFunc(old.Dependencies, func(was graph.Edge) bool { return was.ID == d.ID && was.ReadyExpr == d.ReadyExpr })
		return d.ID == target.ID && d.ReadyExpr != "" && changes && graph.Edge{ReadyExpr: d.ReadyExpr, Additive: d.Additive}.WaitsForReady()
	})
}

// changesValues reports whether a release of the base gets other values.
func changesValues(st *state, r *graph.Release) bool {
	change := st.plan().Of(r.ID)
	return change != nil && change.Before == r.ID && (change.Values || len(change.Settings) > 0)
}

// ordersValues reports whether the release's new values are held back until target is Ready with its own.
func ordersValues(in input, target *graph.Release) bool {
	if heldFor(in, target) {
		return true
	}
	// New data in a ConfigMap leaves the release's generation as it is, so it looks Ready all along.
	if !in.plan().Of(target.ID).Values {
		return false
	}
	changed := append(slices.Clip(in.plan().Of(in.release.ID).Settings), in.release.Ref())
	return !slices.ContainsFunc(changed, func(ref graph.Ref) bool { return !in.waits().ChangesAfter(ref, target.ID) })
}

// appliedAfter reports whether Kustomizations hold r's new version back until
// target's is Ready.
func appliedAfter(st *state, r, target *graph.Release) bool {
	// A new tag leaves the release's generation as it is, so it looks Ready all along.
	if target.ChartRef != nil {
		return false
	}
	versioned := r.Ref()
	if r.ChartRef != nil {
		versioned = *r.ChartRef
	}
	return st.waits().ChangesAfter(versioned, target.ID)
}
