package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Check judges a whole cluster, and returns its findings sorted by object.
// Of a stored cluster it lists only so many, and counts the rest: see Finding.Unlisted.
func Check(in Input) []Finding {
	x := &run{Input: in}
	var base *run
	if in.Base != nil {
		base = &run{Input: in}
		base.Graph, base.Base = in.Base, nil
	}

	found := newListing(in.Stored)
	releases := in.Graph.Releases()
	for _, r := range x.rules() {
		var existed func(Decision) bool
		x.checkAll(r, releases, func(decisions []Decision) {
			if base != nil && len(decisions) > 0 {
				if existed == nil {
					existed = base.has(r, func() (all []Decision) {
						base.checkAll(r, in.Base.Releases(), func(some []Decision) { all = append(all, some...) })
						return all
					})
				}
				// What was not judged at the base either may still hide a new fault.
				decisions = slices.DeleteFunc(decisions, func(d Decision) bool { return existed(d) && (!d.unjudged || !d.advisory) })
			}
			found.add(decisions)
		})
		found.add(x.reportSkipped(r))
		for _, f := range in.Reported {
			if f.Rule == r.ID {
				found.add(x.decideAlone(r, f))
			}
		}
	}
	return found.findings()
}

func (x *run) checkAll(r rule, releases []*graph.Release, report func([]Decision)) {
	if r.check != nil {
		for _, release := range releases {
			report(x.judge(r, r.check, release))
		}
	}
	if r.checkGraph != nil {
		r.checkGraph(x, func(f Finding) { report(x.decideAlone(r, f)) })
	}
}

// has returns a test of whether this state has a decision's fault already.
func (x *run) has(r rule, own func() []Decision) func(Decision) bool {
	if r.holds != nil {
		return func(d Decision) bool { return r.holds(x, d.Finding) }
	}
	keys := map[string]bool{}
	for _, d := range own() {
		keys[d.fault()] = true
	}
	return func(d Decision) bool { return keys[d.fault()] }
}

// fault is Key, but keeps a doubt from passing for the certainty that follows it.
func (d Decision) fault() string {
	switch {
	case d.advisory:
		return d.Key() + "?"
	case d.unjudged:
		return d.Key() + "!"
	}
	return d.Key()
}
