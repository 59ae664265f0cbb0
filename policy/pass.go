package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

// pass runs one rule on one state, and lets the policies decide what each finding leads to.
type pass struct {
	*state
	rule *Rule
	// leftOut holds the releases that were not judged, for want of budget.
	leftOut map[graph.ID]bool
}

// earlier starts the same rule's pass on the state before.
func (p *pass) earlier() *pass { return &pass{state: p.before, rule: p.rule} }

// judge runs one of the rule's checks on an object under each of its settings.
func (p *pass) judge(check func(input) []Finding, o graph.Object) (decisions []Decision) {
	for _, s := range p.settings(p.rule, o.Common()) {
		decisions = append(decisions, p.decide(s, o.Ref(), check(inputFor(p.state, o, s.config)))...)
	}
	return decisions
}

// decideAlone decides a finding that was not made under one object's settings.
func (p *pass) decideAlone(f Finding) (decisions []Decision) {
	n := &graph.Node{ID: f.Object.ID} // Policies can still match the namespace of what the graph lacks.
	if o := p.Graph.Get(f.Object); o != nil {
		n = o.Common()
	}
	for _, s := range p.settings(p.rule, n) {
		decisions = append(decisions, p.decide(s, f.Object, []Finding{f})...)
	}
	return decisions
}

func (p *pass) decide(s setting, judged graph.Ref, findings []Finding) (decisions []Decision) {
	for _, f := range findings {
		if f.LeftOut {
			p.leaveOut(f.Object.ID)
			continue
		}
		// A Kustomization carries no waivers.
		d := Decision{Finding: f, Policy: s.policy, Waivable: s.waivable && judged.Kind != graph.KindKustomization, judged: judged.ID}
		d.Rule, d.Severity = p.rule.ID, Warning
		if p.rule.waivedOnce && p.write != nil && p.write.New != nil {
			d.NewWaiver = p.newWaiver()
		}
		if s.action == Deny && !f.Advisory {
			if d.Waived = d.Waivable && p.asksForWaiver(judged); !d.Waived {
				d.Severity = Error
			}
		}
		decisions = append(decisions, d)
	}
	return decisions
}

func (p *pass) leaveOut(id graph.ID) {
	if p.leftOut == nil {
		p.leftOut = map[graph.ID]bool{}
	}
	p.leftOut[id] = true
}

// has returns a test of whether the pass's state has a decision's fault already.
func (p *pass) has(own func() []Decision) func(Decision) bool {
	if p.rule.holds != nil {
		return func(d Decision) bool { return p.rule.holds(p.state, d.Finding) }
	}
	keys := map[string]bool{}
	for _, d := range own() {
		keys[d.fault()] = true
	}
	return func(d Decision) bool { return keys[d.fault()] }
}

// fault is Key, extended so that a finding counts as new when a warning becomes certain,
// or when a write changes what a custom rule reads.
func (d Decision) fault() string {
	switch {
	case d.Advisory:
		return d.Key() + "?"
	case d.Unjudged:
		return d.Key() + "!"
	}
	return d.Key() + d.Read
}

// reportLeftOut says which releases the rule has left out: for a write in one
// warning that names none, and otherwise in one for each.
func (p *pass) reportLeftOut() (decisions []Decision) {
	warn := func(object graph.Ref, message string) {
		decisions = append(decisions, Decision{Finding: Finding{
			Rule: p.rule.ID, Severity: Warning, Object: object, Field: "/metadata", Message: message, Advisory: true,
			Fix: "see helmlatch's docs/limits.md",
		}})
	}
	if p.write != nil && len(p.leftOut) > 0 {
		warn(p.write.New.Ref(), fmt.Sprintf("the effect of this write on %d other releases was not judged: "+
			"that is more work than one write may take", len(p.leftOut)))
	} else {
		for id := range p.leftOut {
			warn(graph.Ref{Kind: graph.KindRelease, ID: id}, fmt.Sprintf("%s was not judged in full: %s", id, shareUsedUp))
		}
	}
	return decisions
}
