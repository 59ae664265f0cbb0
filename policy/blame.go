package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// No write is refused for a third party's fault. A release in another namespace, which
// the writer cannot edit, refuses a write only if that takes away something that it had.

// thirdParty reports whether a release is in another namespace than the written object, which does not depend on it.
func (x *run) thirdParty(r *graph.Release) bool {
	written, _ := x.write.New.(*graph.Release)
	return r.Namespace != x.write.object().Ref().Namespace && !written.DependsOn(r.ID)
}

// losesNothing reports whether a neighbour's new finding must only warn. A creation takes nothing
// away, and whether a range was met before is for breaks-dependents to tell.
func (x *run) losesNothing(r rule, neighbour *graph.Release) bool {
	return x.thirdParty(neighbour) && (x.write.Old == nil || r.ID == versionMismatch)
}

// met reports whether a release, which may be nil, is known to meet a demand.
func (x *run) met(d demand, r *graph.Release) bool {
	if r == nil {
		return false
	}
	deployed, err := graph.ParseVersion(r.Deployed)
	return d.fit(x.Graph.Version(r)) == inside || err == nil && d.set.Contains(deployed)
}

// excuseCreation makes warnings of a custom rule's decisions on a new release
// that it would not have without the third parties that named it in advance.
func (x *run) excuseCreation(r rule, release *graph.Release, decisions []Decision) []Decision {
	if r.owner == nil || len(decisions) == 0 {
		return decisions
	}
	others := slices.DeleteFunc(x.Graph.Dependents(release.ID), func(d *graph.Release) bool { return !x.thirdParty(d) })
	if len(others) == 0 {
		return decisions
	}
	alone := &run{Input: x.Input, write: x.write, before: x.before, written: x.written, spent: x.spent}
	alone.Graph = x.Graph.Fork()
	for _, other := range others {
		alone.Graph.Remove(other.Ref())
	}
	if len(alone.judge(r, r.check, release)) == 0 {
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
