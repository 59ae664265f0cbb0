package policy

import (
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
)

// Change is one write to a release, a source or a Kustomization.
type Change struct {
	// Old is nil for a creation, and New for a deletion.
	Old, New graph.Object
	// Batch marks a write from a tool that applies a set of objects in an order
	// that its user does not control, so that a later write may put this one right.
	Batch bool
}

// object returns what is written, or else what is deleted.
func (c *Change) object() graph.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Verdict is admission's answer to a write.
type Verdict struct {
	// Denials are the reasons to refuse it. With none, it is admitted.
	Denials  []Decision
	Warnings []Decision
}

// Admit judges a write to in.Graph, which it does not change. Only a fault that
// the write brings about can refuse it: one that it leaves as it is only warns.
func Admit(in Input, c Change) Verdict {
	written := c.object()
	if written == nil {
		return Verdict{}
	}
	in.Base, in.Stored = nil, false
	before := &run{Input: in, write: &c}
	before.Graph, before.MayRead = with(in.Graph, written.Ref(), c.Old), nil
	after := &run{Input: in, write: &c, before: before}
	after.Graph = with(in.Graph, written.Ref(), c.New)

	if k, ok := c.New.(*graph.Kustomization); ok {
		return verdictOf(after.admitKustomization(k))
	} else if written.Ref().Kind == graph.KindKustomization {
		return Verdict{}
	}
	subjects := after.Graph.Users(written.Ref())
	if release, ok := written.(*graph.Release); ok {
		subjects = []*graph.Release{release}
	}

	// No index has the releases behind a HelmRepository, since only a custom rule asks for them.
	takers := sync.OnceValue(func() []*graph.Release {
		return inTurns(slices.DeleteFunc(after.Graph.Releases(), func(r *graph.Release) bool {
			return !slices.Contains(after.Graph.ChartSources(r), written.Ref())
		}))
	})

	var decisions []Decision
	for _, r := range after.rules() {
		switch {
		case written.Ref().Kind == graph.KindRelease, r.readsVersions:
			decisions = append(decisions, after.concealNeighbours(r, after.admit(r, subjects))...)
		case r.readsSource:
			decisions = append(decisions, after.concealNeighbours(r, after.admit(r, takers()))...)
		}
		decisions = append(decisions, after.reportSkipped(r)...)
	}
	return verdictOf(decisions)
}

func verdictOf(decisions []Decision) (v Verdict) {
	for _, d := range strictest(decisions) {
		if d.Severity == Error {
			v.Denials = append(v.Denials, d)
		} else {
			v.Warnings = append(v.Warnings, d)
		}
	}
	return v
}

func with(g *graph.Graph, ref graph.Ref, o graph.Object) *graph.Graph {
	fork := g.Fork()
	if o == nil {
		fork.Remove(ref)
	} else {
		fork.Put(o)
	}
	return fork
}

// admit judges the written release, or the users of the written source, and then those that they reach.
func (x *run) admit(r rule, subjects []*graph.Release) (decisions []Decision) {
	if r.checkWrite != nil {
		for _, release := range subjects {
			decisions = append(decisions, x.judge(r, r.checkWrite, release)...)
		}
		return decisions
	}
	// A deletion answers to checkWrite alone, so that no guardrail can stop a prune.
	if r.check == nil || r.Direct == "" || x.write.New == nil {
		return nil
	}
	judged := map[graph.ID]bool{}
	for _, release := range subjects {
		// require-pinned-version takes no time, and a source must not slip past it behind many users.
		if release.Ref() == x.write.New.Ref() || r.Direct == Off || x.affords(r.ID, release, workToJudge(release)) {
			decisions = append(decisions, x.judgeAgainstBefore(r, release)...)
		}
		judged[release.ID] = true
	}
	if r.reach == nil {
		return decisions
	}
	for _, release := range subjects {
		for _, other := range r.reach(x, release) {
			if !judged[other.ID] && (r.owner != nil || x.affords(r.ID, other, workToJudge(other))) {
				decisions = append(decisions, x.judgeAgainstBefore(r, other)...)
			}
			judged[other.ID] = true
		}
	}
	return decisions
}

// judgeAgainstBefore returns a release's new findings and, if it is the object
// being written, its old ones as warnings.
func (x *run) judgeAgainstBefore(r rule, release *graph.Release) []Decision {
	decisions := x.judge(r, r.check, release)
	previous := x.before.Graph.Release(release.ID)
	if len(decisions) == 0 || previous == nil {
		return x.excuseCreation(r, release, decisions)
	}
	x.before.skipped = nil
	existed := x.before.has(r, func() []Decision { return x.before.judge(r, r.check, previous) })
	if release.Ref() != x.write.New.Ref() {
		if x.before.skipped[release.ID] { // Whether the fault is new cannot be told.
			x.skip(release)
			return nil
		}
		if decisions = slices.DeleteFunc(decisions, existed); x.losesNothing(r, release) {
			return asWarnings(decisions)
		}
		return decisions
	}
	addsEdge := slices.ContainsFunc(release.Needs(), func(id graph.ID) bool { return !previous.DependsOn(id) })
	for i, d := range decisions {
		// A release that was too costly to judge stays editable, but gains no dependency unseen.
		if existed(d) && (!d.unjudged || !addsEdge) {
			decisions[i].Severity = Warning
		}
	}
	return decisions
}
