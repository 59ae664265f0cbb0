package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/policy"
)

// weakenings returns the findings of weakened-policy, without the words that all of them have.
func weakenings(in policy.Input) string {
	var found []string
	in.Now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, f := range policy.Check(in) {
		if _, losses, _ := strings.Cut(f.Message, "\n"); f.Rule == "weakened-policy" {
			found = append(found, f.Object.Name+": "+strings.ReplaceAll(losses, ": apps/web", ""))
		}
	}
	return strings.Join(found, "; ")
}

func TestPoliciesAreComparedByTheirEffect(t *testing.T) {
	const depth = "rules: {max-depth: {action: deny, max: 3}}"
	exempt := func(until string) string {
		return depth + fmt.Sprintf(", exemptions: [{release: apps/web, rules: [max-depth], reason: old, expires: %q}]", until)
	}
	for _, c := range []struct{ before, after, want string }{
		{depth, "rules: {max-depth: {action: deny, max: 2}}", ""},
		{depth, "rules: {} | " + depth, ""},
		{depth + " | " + depth, depth, ""},
		{depth, depth + ", match: {namespaces: [apps]}", ""},
		{depth + ", match: {namespaces: [other]}", "", ""},
		{depth, depth + " | rules: {max-depth: {action: warn, max: 9}}", ""},
		{depth, "", "p0: max-depth no longer applies"},
		{depth, depth + ", match: {selector: {matchLabels: {a: b}}}", "p0: max-depth no longer applies"},
		{depth, "rules: {max-depth: {action: deny, max: 4}}", "p0: max-depth allows more"},
		{depth, "rules: {max-depth: {action: deny, max: 3, inBatch: warn}}", "p0: max-depth only warns in batch writes"},
		{depth, depth + ", waivable: [max-depth]", "p0: max-depth can be waived"},
		{depth, depth + ` | rules: {cycle: {inBatch: "off"}}`, "p1: cycle no longer applies in batch writes"},
		{"", "external: [apps/*]", "p0: missing-dependency allows more in check"},
		{"", `rules: {weakened-policy: {action: "off"}}`, "p0: weakened-policy no longer applies in check"},
		{"rules: {cross-namespace: {action: deny, allow: [a]}}", "rules: {cross-namespace: {action: deny, allow: [a*]}}", "p0: cross-namespace allows more"},
		{depth, exempt("2026-01-01"), ""},
		{exempt("2027-06-01"), exempt("2027-03-01"), ""},
		{exempt("2027-03-01"), exempt("2027-06-01"), "p0: max-depth no longer applies"},
		{custom("1 < 2 && 'a' != ''"), custom(`"a"!=""`, "3 < 4 && (1<2)"), ""},
		{custom("1 < 2 && 3 < 4"), custom("1 < 2 && 3 < 4 || true"), "p0: r0 has lost or changed a condition"},
	} {
		policies := func(specs string) []*policy.Policy {
			return compilePolicies(t, strings.FieldsFunc(strings.ReplaceAll(specs, " | ", "\n"), func(r rune) bool { return r == '\n' })...)
		}
		g := graphtest.Graph(t, "web")
		if got := weakenings(policy.Input{Graph: g, Base: g, Policies: policies(c.after), Former: &policy.Governance{Policies: policies(c.before)}}); got != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestALabelCanWeakenAPolicy(t *testing.T) {
	labels := map[string]string{"tier": "prod"}
	plain, labelled := graphtest.Graph(t, "web"), graph.New()
	labelled.Put(&graph.Release{Node: graph.Node{ID: graphtest.ID("web"), Labels: labels}})
	for selector, want := range map[string]string{"selector": "web", "namespaceSelector": "apps"} {
		policies := compilePolicies(t, custom("true")+", match: {"+selector+": {matchLabels: {tier: prod}}}")
		former := &policy.Governance{Policies: policies, NamespaceLabels: map[string]map[string]string{"apps": labels}}
		if got := weakenings(policy.Input{Graph: plain, Base: labelled, Policies: policies, Former: former}); got != want+": r0 no longer applies" {
			t.Errorf("%s: got %q", selector, got)
		}
	}
}
