package policy

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

const (
	kindPolicy graph.Kind = "HelmReleasePolicy"
	// maxRefusalsShown is how many of an old policy's findings are listed.
	maxRefusalsShown = 20
)

func weakenedPolicyRule() rule {
	return rule{
		Rule: Rule{
			ID:      "weakened-policy",
			Summary: "with --base: a change that deletes a policy, or lets through what it refused",
			Explanation: "The commit deletes a policy, or lets it pass what it refused before. A change is judged by the " +
				"policies as it leaves them, so one commit could remove a guardrail and break it. The finding lists what the old " +
				"policy would have refused.",
			Severity: Warning,
		},
		checkCommit: weakenedPolicies,
	}
}

func weakenedPolicies(_, st *state) (findings []Finding) {
	var refusedNow map[string]bool
	for _, old := range st.BasePolicies {
		if slices.ContainsFunc(st.Policies, func(p *Policy) bool { return reflect.DeepEqual(p.spec, old.spec) }) {
			continue
		}
		if refusedNow == nil {
			refusedNow = map[string]bool{}
			for _, f := range errorsUnder(st, st.Policies) {
				refusedNow[f.Key()] = true
			}
		}
		isNew := func(p *Policy) bool { return p.name == old.name }
		admitted := slices.DeleteFunc(errorsUnder(st, append(slices.DeleteFunc(slices.Clone(st.Policies), isNew), old)), func(f Finding) bool {
			return refusedNow[f.Key()]
		})
		f := Finding{Object: graph.Ref{Kind: kindPolicy, ID: graph.ID{Name: old.name}}, Fix: "have the policy's owners review the change"}
		how := "is deleted"
		if i := slices.IndexFunc(st.Policies, isNew); i >= 0 {
			if f.Field, how = weakening(old, st.Policies[i]); how == "" && len(admitted) == 0 {
				continue
			}
			how = strings.TrimSuffix("is weakened: "+how, ": ")
		}
		f.Message = fmt.Sprintf("%s %s; %s", f.Object, how, listRefusals(admitted))
		findings = append(findings, f)
	}
	return findings
}

// errorsUnder returns the errors that the graph has under other policies.
func errorsUnder(st *state, policies []*Policy) []Finding {
	in := st.Input
	in.Base, in.BasePolicies, in.Policies = nil, nil, policies
	return slices.DeleteFunc(Check(in), func(f Finding) bool { return f.Severity != Error })
}

func listRefusals(findings []Finding) string {
	if len(findings) == 0 {
		return "it would have refused nothing here"
	}
	text := "it would have refused:"
	for _, f := range findings[:min(len(findings), maxRefusalsShown)] {
		text += fmt.Sprintf("\n%s (%s)", f.Message, f.Rule)
	}
	if more := len(findings) - maxRefusalsShown; more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	return text
}

// weakening names the first change that is weaker whatever the releases are. Whether a new
// selector or expression is weaker shows only in what it lets through.
func weakening(old, now *Policy) (pointer, how string) {
	for _, id := range slices.Sorted(maps.Keys(old.rules)) {
		was, is := old.rules[id], now.rules[id]
		pointer = field.Join("/spec/rules", id)
		switch {
		case strength(old, id, false) > strength(now, id, false), strength(old, id, true) > strength(now, id, true):
			return pointer, id + " has a milder action, or none"
		case is.Max > was.Max, was.IncludeSources && !is.IncludeSources, !covers(was.Allow, is.Allow):
			return pointer, id + " allows more"
		}
	}
	for _, r := range builtins() {
		if strength(old, r.ID, false) > strength(now, r.ID, false) {
			return field.Join("/spec/rules", r.ID), r.ID + " has a milder action, or none"
		}
	}
	waivable := func(p *Policy) (ids []string) {
		for _, r := range builtins() {
			if p.spec.Waivable == nil && r.waivableByDefault() {
				ids = append(ids, r.ID)
			}
		}
		return append(ids, p.spec.Waivable...)
	}
	was, is := old.spec.Match.Namespaces, now.spec.Match.Namespaces
	switch {
	case len(is) > 0 && (len(was) == 0 || !covers(is, was)):
		return "/spec/match/namespaces", "it matches fewer namespaces"
	case !covers(waivable(old), waivable(now)):
		return "/spec/waivable", "more rules can be waived"
	case !covers(old.spec.External, now.spec.External):
		return "/spec/external", "more releases are external"
	}
	for i, e := range now.spec.Exemptions {
		if !slices.ContainsFunc(old.spec.Exemptions, func(o Exemption) bool {
			return matches(o.Release, e.Release) && covers(o.Rules, e.Rules) && (o.Expires == "" || e.Expires != "" && e.Expires <= o.Expires)
		}) {
			return field.Join("/spec/exemptions", i), e.Release + " has a new or wider exemption"
		}
	}
	return "/spec", ""
}

// covers reports whether patterns match all that others do, as far as their text shows.
func covers(patterns, others []string) bool {
	return !slices.ContainsFunc(others, func(other string) bool { return !slices.Contains(patterns, other) && !matchesAny(patterns, other) })
}

// strength ranks what a policy does about a rule, in check or in a batch.
func strength(p *Policy, id string, batch bool) int {
	st, r := &state{}, rule{}
	if batch {
		st.write = &Change{Batch: true}
	}
	if i := slices.IndexFunc(builtins(), func(r rule) bool { return r.ID == id }); i >= 0 {
		r = builtins()[i]
	}
	return slices.Index([]Action{Off, Warn, Deny}, st.configuredAction(r, p.rules[id]))
}
