package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Check judges a whole cluster, and returns its findings sorted by object.
func Check(in Input) []Finding {
	x := &run{Input: in}
	var base *run
	if in.Base != nil {
		base = &run{Input: in}
		base.Graph, base.Base = in.Base, nil
	}

	var decisions []Decision
	releases := in.Graph.Releases()
	var baseReleases []*graph.Release
	if base != nil {
		baseReleases = in.Base.Releases()
	}
	for _, r := range x.rules() {
		found := x.checkAll(r, releases)
		if base != nil && len(found) > 0 {
			existed := base.has(r, func() []Decision { return base.checkAll(r, baseReleases) })
			// What was not judged at the base either may still hide a new fault.
			found = slices.DeleteFunc(found, func(d Decision) bool { return existed(d) && (!d.unjudged || !d.advisory) })
		}
		decisions = append(append(decisions, found...), x.reportSkipped(r)...)
		for _, f := range in.Reported {
			if f.Rule == r.ID {
				decisions = append(decisions, x.decideAlone(r, f)...)
			}
		}
	}

	var findings []Finding
	for _, d := range strictest(decisions) {
		findings = append(findings, d.Finding)
	}
	return findings
}

func (x *run) checkAll(r rule, releases []*graph.Release) []Decision {
	var decisions []Decision
	if r.check != nil {
		for _, release := range releases {
			decisions = append(decisions, x.judge(r, r.check, release)...)
		}
	}
	if r.checkGraph != nil {
		for _, f := range r.checkGraph(x) {
			decisions = append(decisions, x.decideAlone(r, f)...)
		}
	}
	return decisions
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
