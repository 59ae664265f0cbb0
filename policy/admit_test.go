package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/policy"
)

func compilePolicies(t *testing.T, specs ...string) (policies []*policy.Policy) {
	t.Helper()
	for i, spec := range specs {
		source := &policy.HelmReleasePolicy{}
		source.Name = fmt.Sprintf("p%d", i)
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &source.Spec); err != nil {
			t.Fatal(err)
		}
		p, err := policy.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		policies = append(policies, p)
	}
	return policies
}

func outcome(v policy.Verdict) string {
	var words []string
	for _, d := range v.Denials {
		words = append(words, "deny:"+d.Rule)
	}
	for _, d := range v.Warnings {
		words = append(words, map[bool]string{false: "warn:", true: "waived:"}[d.Waived]+d.Rule)
	}
	return strings.Join(words, " ")
}

// writeOf returns the write of the one release in text.
func writeOf(t *testing.T, stored *graph.Graph, text string) policy.Change {
	written := graphtest.Graph(t, text).Releases()[0]
	return policy.Change{Old: stored.Get(written.Ref()), New: written}
}

func TestOnlyNewFaultsAreRefused(t *testing.T) {
	for _, c := range []struct{ stored, write, want string }{
		{"a->b b->a", "a@2.0.0->b", ""},
		{"a->b b->a c", "c->a", ""},
		{"a->b b->a c->a", "a->b a->c", "deny:cycle"},
		{"web->db(2.x) db", "web@2.0.0->db(2.x)", "warn:version-mismatch"},
		{"web->db(2.x) db", "web->db(3.x)", "warn:version-mismatch"},
		{"web->db(2.x) db", "db@1.1.0", ""},
		{"web->db(2.x) db", "db@2.0.0", ""},
		{"web->db(2.x) api->db(1.x) db", "db@2.0.0", "deny:breaks-dependents"},
		{"web->db(2.x)", "db", "deny:breaks-dependents"},
		{"web->db(1.x) db", "db@?", "warn:unknown-version"},
		{"web->db(1.x) db@?", "web@2.0.0->db(1.x)", "warn:unknown-version"},
		{"a->db(1.x) b->db(2.x) db@*", "b@2.0.0->db(2.x)", "warn:floating-version"},
		{"a->db(1.x) b->db(2.x) db@*", "c->db(*)", "warn:conflicting-constraints"},
		{"a->db(1.x||2.x) b->db(2.x||3.x) db@*", "c->db(1.x||3.x)", "deny:conflicting-constraints warn:floating-version"},
	} {
		stored := graphtest.Graph(t, c.stored)
		if got := outcome(policy.Admit(policy.Input{Graph: stored}, writeOf(t, stored, c.write))); got != c.want {
			t.Errorf("%q on %q: got %q, want %q", c.write, c.stored, got, c.want)
		}
	}
}

func TestDeletions(t *testing.T) {
	for stored, want := range map[string]string{
		"db": "", "db->db": "", "web->db db": "deny:has-dependents", "web->db db->web": "warn:has-dependents",
	} {
		g := graphtest.Graph(t, stored)
		if got := outcome(policy.Admit(policy.Input{Graph: g}, policy.Change{Old: g.Release(graphtest.ID("db"))})); got != want {
			t.Errorf("deleting db from %q: got %q, want %q", stored, got, want)
		}
	}
}

func TestPoliciesTogether(t *testing.T) {
	const (
		denies  = "rules: {missing-dependency: {action: deny}}"
		ignores = `rules: {missing-dependency: {action: "off"}}`
		exempts = "exemptions: [{release: apps/*, rules: [missing-dependency], reason: soon, expires: %q}]"
	)
	now := time.Date(2027, 3, 1, 23, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		specs         []string
		batch, waives bool
		want          string
	}{
		"off":                           {specs: []string{ignores}},
		"any deny denies":               {specs: []string{ignores, denies}, want: "deny"},
		"another namespace's":           {specs: []string{ignores + ", match: {namespaces: [team-*]}"}, want: "deny"},
		"another label's":               {specs: []string{ignores + ", match: {selector: {matchLabels: {a: b}}}"}, want: "deny"},
		"deny spares a batch":           {specs: []string{denies}, batch: true, want: "warn"},
		"inBatch does not":              {specs: []string{"rules: {missing-dependency: {inBatch: deny}}"}, batch: true, want: "deny"},
		"waived":                        {specs: []string{denies}, waives: true, want: "waived"},
		"one policy's waiver":           {specs: []string{denies, denies + ", waivable: []"}, waives: true, want: "deny"},
		"waivable binds the defaults":   {specs: []string{"waivable: [missing-dependency]", "waivable: [cycle]"}, waives: true, want: "deny"},
		"exempt through its last day":   {specs: []string{fmt.Sprintf(exempts, "2027-03-01")}},
		"and no longer":                 {specs: []string{fmt.Sprintf(exempts, "2027-02-28")}, want: "deny"},
		"one policy's exemption":        {specs: []string{fmt.Sprintf(exempts, "2027-03-01"), denies}, want: "deny"},
		"external is not for a cluster": {specs: []string{"external: [apps/db]"}, want: "deny"},
	} {
		web := graphtest.Graph(t, "web->db").Releases()[0]
		if c.waives {
			web.Allow = []string{"missing-dependency"}
		}
		in := policy.Input{Graph: graph.New(), Policies: compilePolicies(t, c.specs...), Now: now}
		got, _, _ := strings.Cut(outcome(policy.Admit(in, policy.Change{New: web, Batch: c.batch})), ":")
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATenantLearnsNothingOfAForbiddenNamespace(t *testing.T) {
	policies := compilePolicies(t, `match: {namespaces: [apps]}, rules: {cross-namespace: {action: deny}, max-depth: {action: deny, max: 2}},
		custom: [{name: alone, action: deny, expression: "dependencies.size() == 0"}]`,
		`custom: [{name: unused, action: deny, expression: "dependents.all(d, d.metadata.name != 'web')"}]`)
	for _, batch := range []bool{false, true} {
		var answers []string
		for _, stored := range []string{"", "data/db@1.4.0", "data/db@?", "data/dbb", "data/db->apps/web", "data/db->data/a data/a->data/b data/b", "data/db data/api->data/db(1.x)"} {
			g := graphtest.Graph(t, stored)
			change := writeOf(t, g, "web->data/db(>=2)")
			change.Batch = batch
			answers = append(answers, fmt.Sprintf("%#v", policy.Admit(policy.Input{Graph: g, Policies: policies}, change)))
		}
		if answers = slices.Compact(answers); len(answers) != 1 || !strings.Contains(answers[0], "cross-namespace") {
			t.Errorf("the answers differ:\n%s", strings.Join(answers, "\n"))
		}
	}
}

func TestOneTenantsRangeDoesNotStopAnothers(t *testing.T) {
	g := graphtest.Graph(t, "platform/db team-a/app->platform/db(9.9.9)")
	in := policy.Input{Graph: g, Policies: compilePolicies(t, "rules: {cross-namespace: {action: deny, allow: [platform]}}")}
	v := policy.Admit(in, writeOf(t, g, "team-b/app->platform/db(1.x)"))
	if outcome(v) != "warn:conflicting-constraints" || strings.Contains(v.Warnings[0].Message, "9.9.9") || strings.Contains(v.Warnings[0].Message, "team-a") {
		t.Errorf("got %+v", v)
	}
}

func TestNoWriteIsRefusedForAThirdPartysFault(t *testing.T) {
	const lonely = `custom: [{name: lonely, action: deny, expression: "dependents.size() == 0"}]`
	const shallow = "rules: {max-depth: {action: deny, max: 2}}"
	for _, c := range []struct{ stored, write, policy, want string }{
		{"p/db@15.0.0 a/app->p/db(<1.0.0)", "b/app->p/db(^15)", "", "warn:conflicting-constraints"},
		{"p/db@15.0.0 b/old->p/db(<1.0.0)", "b/app->p/db(^15)", "", "warn:conflicting-constraints"},
		{"p/db@? a/app->p/db(<1.0.0)", "b/app->p/db(^15)", "", "warn:conflicting-constraints warn:unknown-version"},
		{"p/db@? a/app->p/db(<1.0.0) b/old->p/db(^14)", "b/app->p/db(^15)", "", "deny:conflicting-constraints warn:unknown-version"},
		{"a/app->p/db(<1.0.0)", "p/db@15.0.0", "", "warn:breaks-dependents"},
		{"p/db@* a/app->p/db(<1.0.0)", "p/db@15.0.0", "", "warn:breaks-dependents"},
		{"p/db@14.0.0 a/app->p/db(^14)", "p/db@15.0.0", "", "deny:breaks-dependents"},
		{"a/web->a/app a/app->p/db", "p/db", shallow, "warn:max-depth"},
		{"a/app->p/db p/db p/disk", "p/db->p/disk", shallow, "deny:max-depth"},
		{"a/app->p/db", "p/db", lonely, "warn:lonely"},
		{"p/app->p/db", "p/db", lonely, "deny:lonely"},
		{"p/db", "a/app->p/db", lonely, "deny:lonely"},
	} {
		in := policy.Input{Graph: graphtest.Graph(t, c.stored), Policies: compilePolicies(t, c.policy)}
		if got := outcome(policy.Admit(in, writeOf(t, in.Graph, c.write))); got != c.want {
			t.Errorf("%q on %q: got %q, want %q", c.write, c.stored, got, c.want)
		}
	}
}

func TestAnAnswerNamesOnlyWhatTheWriterMayRead(t *testing.T) {
	policies := compilePolicies(t, "rules: {max-depth: {action: deny, max: 3}}")
	for _, c := range []struct{ stored, write string }{
		{"secret/db", "web->db"},
		{"p/secret", "web->p/secrit"},
		{"p/db@* secret/app->p/db(1.x)", "web->p/db(2.x)"},
		{"db secret/app->apps/db(1.x)", "db@2.0.0"},
		{"db secret/app->apps/db(1.x)", "db@?"},
		{"p/db->p/secret p/secret->apps/web", "web->p/db"},
		{"p/db->p/secret p/secret->p/disk p/disk", "web->p/db"},
		{"db disk secret/a->secret/b secret/b->apps/db", "db->disk"},
	} {
		var outcomes []string
		for _, may := range []bool{false, true} {
			in := policy.Input{Graph: graphtest.Graph(t, c.stored), Policies: policies, MayRead: func(graph.Kind, string) bool { return may }}
			v, text := policy.Admit(in, writeOf(t, in.Graph, c.write)), ""
			for _, d := range append(v.Denials, v.Warnings...) {
				text += d.Message + "; " + d.Fix + "\n"
			}
			if outcomes = append(outcomes, outcome(v)); strings.Contains(text, "secret") != may {
				t.Errorf("%q on %q, where reading is %t: %s", c.write, c.stored, may, text)
			}
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("%q on %q: the verdicts are %q", c.write, c.stored, outcomes)
		}
	}
}

func TestAStoredFloodIsCountedAndHidesNoOtherFinding(t *testing.T) {
	text := "quiet/web->quiet/db "
	for i := range 50 {
		text += numbered(100, fmt.Sprintf("web%d->absent#", i))
	}
	listed, counted := map[string]int{}, map[string]int{}
	for _, f := range policy.Check(policy.Input{Graph: graphtest.Graph(t, text), Stored: true}) {
		listed[f.Object.Namespace]++
		for ref, count := range f.Counts() {
			counted[ref.Namespace] += count
		}
	}
	if got := fmt.Sprint(listed, counted); got != "map[apps:1001 quiet:1] map[apps:5000 quiet:1]" {
		t.Errorf("listed and counted: %s", got)
	}
}

func TestACustomDenialRestsOnAbsentDependenciesToo(t *testing.T) {
	in := policy.Input{Graph: graph.New(), Policies: compilePolicies(t, `custom: [{name: grounded, action: deny, expression: "dependencies.size() > 0"}]`)}
	change := writeOf(t, in.Graph, "web->db")
	change.Batch = true
	if v := policy.Admit(in, change); len(v.Denials) != 1 || !slices.Contains(v.Denials[0].Grounds(), graphtest.ID("db")) {
		t.Errorf("got %+v", v)
	}
}

func TestACostlyExpressionIsAFinding(t *testing.T) {
	list := "[" + strings.Repeat("1,", 99) + "1]"
	spec := fmt.Sprintf(`custom: [{name: slow, action: deny, expression: "%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, %[1]s.all(d, a == d))))"}]`, list)
	findings := policy.Check(policy.Input{Graph: graphtest.Graph(t, "web"), Policies: compilePolicies(t, spec)})
	if len(findings) != 1 || findings[0].Severity != policy.Error || !strings.Contains(findings[0].Message, "cost limit exceeded") {
		t.Errorf("got %+v", findings)
	}
}
