package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// No write is refused for a third party's fault. A release in another namespace, which
// the writer cannot edit, refuses a write only if that takes away something that it had.

// thirdParty reports whether a release is in another namespace than the written object, which does not depend on it.
func (st *state) thirdParty(r *graph.Release) bool {
	written, _ := st.write.New.(*graph.Release)
	return r.Namespace != st.write.object().Ref().Namespace && !written.DependsOn(r.ID)
}

// losesNothing reports whether a neighbour's new finding must only warn. A creation takes nothing
// away, and whether a range was met before is for breaks-dependents to tell.
func (p *pass) losesNothing(neighbour *graph.Release) bool {
	return p.thirdParty(neighbour) && (p.write.Old == nil || p.rule.ID == versionMismatch)
}

// met reports whether a release, which may be nil, is known to meet a demand.
func (st *state) met(d demand, r *graph.Release) bool {
	if r == nil {
		return false
	}
	deployed, err := graph.ParseVersion(r.Deployed)
	return d.fit(st.Graph.Version(r)) == inside || err == nil && d.set.Contains(deployed)
}

// warnIfCausedByOthers makes warnings of a custom rule's decisions on a new release
// that it would not have without the third parties that named it in advance.
func (p *pass) warnIfCausedByOthers(release *graph.Release, decisions []Decision) []Decision {
	if p.rule.owner == nil || len(decisions) == 0 {
		return decisions
	}
	others := slices.DeleteFunc(p.Graph.Dependents(release.ID), func(d *graph.Release) bool { return !p.thirdParty(d) })
	if len(others) == 0 {
		return decisions
	}
	alone := &pass{state: new(*p.state), rule: p.rule} // The copy spends from the same budgets.
	alone.Graph = p.Graph.Fork()
	for _, other := range others {
		alone.Graph.Remove(other.Ref())
	}
	if len(alone.judge(p.rule.check, release)) == 0 {
		return asWarnings(decisions)
	}
	return decisions
}

func asWarnings(decisions []Decision) []Decision {
	for i := range decisions {
		decisions[i].Severity = Warning
	}
	return decisions
}
