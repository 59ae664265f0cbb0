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
	// Once marks a deletion that may never be tried again, so that a refusal cannot put it in order.
	Once bool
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
	before := &state{Input: in, write: &c}
	after := &state{Input: in, write: &c, before: before}
	before.Graph, after.Graph, before.MayRead = in.Graph.Fork(), in.Graph.Fork(), nil
	store(before.Graph, written.Ref(), c.Old)
	store(after.Graph, written.Ref(), c.New)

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
	for _, r := range rulesOf(in.Policies) {
		if r.Direct == "" {
			continue
		}
		p := &pass{state: after, rule: r}
		switch kind := written.Ref().Kind; {
		case kind == graph.KindKustomization:
			if r.anyKind && r.checkWrite != nil && c.New != nil {
				decisions = append(decisions, p.judge(r.checkWrite, written)...)
			}
		case kind == graph.KindRelease, r.readsVersions:
			decisions = append(decisions, p.concealNeighbours(p.admit(subjects))...)
		case r.readsSource:
			decisions = append(decisions, p.concealNeighbours(p.admit(takers()))...)
		}
		decisions = append(decisions, p.reportLeftOut()...)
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

// store puts an object into a graph or, if it is nil, removes it.
func store(g *graph.Graph, ref graph.Ref, o graph.Object) {
	if o == nil {
		g.Remove(ref)
	} else {
		g.Put(o)
	}
}

// admit judges the written release, or the users of the written source, and then those that they reach.
func (p *pass) admit(subjects []*graph.Release) (decisions []Decision) {
	r := p.rule
	if r.checkWrite != nil {
		for _, release := range subjects {
			decisions = append(decisions, p.judge(r.checkWrite, release)...)
		}
		return decisions
	}
	// A deletion answers to checkWrite alone, so that no guardrail can stop a prune.
	if r.check == nil || p.write.New == nil {
		return nil
	}
	judged, work := map[graph.ID]bool{}, neighbourWork(r.ID)
	judge := func(release *graph.Release, free bool) {
		if judged[release.ID] = true; free || p.affords(work, release.Namespace, workToJudge(release)) {
			decisions = append(decisions, p.judgeAgainstBefore(release)...)
		} else {
			p.leaveOut(release.ID)
		}
	}
	for _, release := range subjects {
		// require-pinned-version takes no time, and a source must not slip past it behind many users.
		judge(release, release.Ref() == p.write.New.Ref() || r.Direct == Off)
	}
	if r.reach == nil {
		return decisions
	}
	for _, release := range subjects {
		for _, other := range r.reach(p.state, release) {
			if !judged[other.ID] {
				judge(other, r.owner != nil) // Custom rules have a budget of their own.
			}
		}
	}
	return decisions
}

// judgeAgainstBefore returns a release's new findings and, if it is the object
// being written, its old ones as warnings.
func (p *pass) judgeAgainstBefore(release *graph.Release) []Decision {
	decisions := p.judge(p.rule.check, release)
	previous := p.before.Graph.Release(release.ID)
	if len(decisions) == 0 || previous == nil {
		return p.warnIfCausedByOthers(release, decisions)
	}
	earlier := p.earlier()
	existed := earlier.has(func() []Decision { return earlier.judge(earlier.rule.check, previous) })
	if release.Ref() != p.write.New.Ref() {
		if earlier.leftOut[release.ID] { // Whether the fault is new cannot be told.
			p.leaveOut(release.ID)
			return nil
		}
		if decisions = slices.DeleteFunc(decisions, existed); p.losesNothing(release) {
			return asWarnings(decisions)
		}
		return decisions
	}
	addsEdge := slices.ContainsFunc(release.Needs(), func(id graph.ID) bool { return !previous.DependsOn(id) })
	for i, d := range decisions {
		// A release that was too costly to judge stays editable, but gains no dependency unseen.
		if existed(d) && (!d.Unjudged || !addsEdge) {
			decisions[i].Severity = Warning
		}
	}
	return decisions
}
