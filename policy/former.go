package policy

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Governance is what decides which rules an object is held to, beside the object itself.
type Governance struct {
	Policies        []*Policy
	NamespaceLabels map[string]map[string]string
}

// sameSpec reports whether two policies say the same, under any names.
func (p *Policy) sameSpec(other *Policy) bool { return reflect.DeepEqual(p.spec, other.spec) }

// under returns the state as other policies judge it, with no step to it.
func (st *state) under(g Governance) *state {
	other := &state{Input: st.Input}
	other.Policies, other.NamespaceLabels, other.Base, other.Former = g.Policies, g.NamespaceLabels, nil, nil
	return other
}

func (st *state) governance() Governance { return Governance{st.Policies, st.NamespaceLabels} }

// decisionsBeyond returns the decisions on a state that it does not get, or not as gravely, under milder policies.
func (st *state) decisionsBeyond(strict, mild Governance) []Decision {
	all := func(g Governance) (decisions []Decision) {
		other := st.under(g)
		for _, r := range rulesOf(g.Policies) {
			p := pass{state: other, rule: r}
			p.checkAll(st.Graph.Objects(), func(some []Decision) { decisions = append(decisions, some...) })
		}
		return strictest(decisions)
	}
	known := map[string]bool{}
	for _, d := range all(mild) {
		known[fmt.Sprint(d.Key(), d.Severity)], known[fmt.Sprint(d.Key(), Warning)] = true, true
	}
	return slices.DeleteFunc(all(strict), func(d Decision) bool { return known[fmt.Sprint(d.Key(), d.Severity)] })
}

// newlyRuledOut returns a test for the faults of the base that only the commit's policies find.
func newlyRuledOut(now *state) func(Decision) bool {
	keys := sync.OnceValue(func() map[string]bool {
		keys, former := map[string]bool{}, now.Former
		if former == nil || len(now.Policies)+len(former.Policies) == 0 ||
			slices.EqualFunc(now.Policies, former.Policies, (*Policy).sameSpec) && reflect.DeepEqual(now.NamespaceLabels, former.NamespaceLabels) {
			return nil
		}
		for _, d := range now.before.decisionsBeyond(now.governance(), *former) {
			keys[d.Key()] = true
		}
		return keys
	})
	return func(d Decision) bool { return keys()[d.Key()] }
}
