package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/policy"
)

// heavy is true, and costs about 600,000.
const heavy = `[object.metadata.name + 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa']` +
	`.all(s, [s+s+s+s+s+s+s+s+s].all(t, [t+t+t+t+t+t+t+t+t].all(u, u.contains(u))))`

func custom(expressions ...string) string {
	var rules []string
	for i, e := range expressions {
		rules = append(rules, fmt.Sprintf("{name: r%d, action: deny, expression: %q}", i, e))
	}
	return "custom: [" + strings.Join(rules, ", ") + "]"
}

// numbered repeats the text of a graph, with a number for each #.
func numbered(n int, text string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)) + " ")
	}
	return out.String()
}

func wantVerdict(t *testing.T, in policy.Input, write, want string) policy.Verdict {
	t.Helper()
	v := policy.Admit(in, writeOf(t, in.Graph, write))
	if got := outcome(v); got != want {
		t.Fatalf("%.100s: got %.300q, want %q", write, got, want)
	}
	return v
}

func TestTheCostLimitIsForTheWholeWrite(t *testing.T) {
	in := policy.Input{Graph: graphtest.Graph(t, "db "+numbered(1000, "web#->db")),
		Policies: compilePolicies(t, custom(heavy+" && dependencies.size() < 2"))}
	v := wantVerdict(t, in, "db@1.1.0", "warn:r0")
	if !strings.Contains(v.Warnings[0].Message, "998 other releases was not judged") {
		t.Errorf("got %+v", v)
	}
}

func TestCostlyRulesHideNoReleaseFromTheOthers(t *testing.T) {
	in := policy.Input{Graph: graph.New(), Policies: compilePolicies(t, custom(heavy, heavy, heavy, heavy, heavy, "true", "false"))}
	wantVerdict(t, in, "web", "deny:r4 deny:r6")
}

func TestAnotherTenantsDependentsRefuseNoWriteAndExcuseNone(t *testing.T) {
	const pairs = "dependents.all(a, dependents.all(b, " + heavy + "))"
	for expression, want := range map[string]string{pairs: "warn:r0", pairs + " && object.metadata.name != 'db'": "deny:r0"} {
		in := policy.Input{Graph: graphtest.Graph(t, numbered(3, "noisy/web#->apps/db")), Policies: compilePolicies(t, custom(expression, heavy))}
		wantVerdict(t, in, "db", want)
	}
}

func TestAReleaseTooCostlyToJudgeStaysEditableButGainsNoDependency(t *testing.T) {
	in := policy.Input{Graph: graphtest.Graph(t, "web->a web->b a b c"), Policies: compilePolicies(t, custom("dependencies.all(d, "+heavy+")"))}
	wantVerdict(t, in, "web@2.0.0->a web->b", "warn:r0")
	wantVerdict(t, in, "web->a web->b web->c", "deny:r0")
}

func TestALongLoopIsChargedBeforeItRuns(t *testing.T) {
	web := &graph.Release{Node: graph.Node{ID: graphtest.ID("web")}, Manifest: []byte(`{"list":"` + strings.Repeat(",", 100_000) + `"}`)}
	in := policy.Input{Graph: graph.New(), Policies: compilePolicies(t, custom("object.list.split(',').all(s, true)"))}
	if v := policy.Admit(in, policy.Change{New: web}); outcome(v) != "deny:r0" || !strings.Contains(v.Denials[0].Message, "cost limit") {
		t.Errorf("got %+v", v)
	}
}

func TestANamespaceUsesUpOnlyItsOwnShareOfACheck(t *testing.T) {
	findings := policy.Check(policy.Input{Graph: graphtest.Graph(t, numbered(100, "noisy/web#")+"quiet/web"),
		Policies: compilePolicies(t, custom(heavy+" && object.metadata.namespace != 'quiet'"))})
	last := findings[len(findings)-1]
	if len(findings) < 80 || last.Object.Namespace != "quiet" || last.Severity != policy.Error {
		t.Fatalf("got %d findings, the last %+v", len(findings), last)
	}
	for _, f := range findings[:len(findings)-1] {
		if f.Severity != policy.Warning || !strings.Contains(f.Message, "used up its share") {
			t.Fatalf("got %+v", f)
		}
	}
}

func TestACustomRuleNeverPassesOnWhatWasNotKept(t *testing.T) {
	o, err := flux.DecodeKind(graph.KindRelease, fmt.Appendf(nil,
		`{"metadata":{"name":"web","labels":{"a":"b"},"annotations":{"big":%q}},"spec":{}}`, strings.Repeat("x", 100_000)), "apps")
	if err != nil {
		t.Fatal(err)
	}
	o.Shrink()
	for expression, want := range map[string]string{
		"object.metadata.labels.a == 'b' && has(object.spec)": "",
		"object.metadata.labels.a == 'c'":                     "does not meet",
		"!object.metadata.annotations.big.contains('x')":      "too large to keep",
		"object.metadata.annotations == {'big': 'y'}":         "too large to keep",
	} {
		findings := policy.Check(policy.Input{Graph: graph.New(o.Node), Policies: compilePolicies(t, custom(expression))})
		if want == "" && len(findings) > 0 || !strings.Contains(fmt.Sprint(findings), want) {
			t.Errorf("%s: got %+v", expression, findings)
		}
	}
}

func TestANoisyNamespaceHidesNoOtherDependent(t *testing.T) {
	g := graphtest.Graph(t, "db quiet/web->apps/db(1.x)")
	wide := graphtest.Graph(t, "web->db("+strings.ReplaceAll(strings.TrimSpace(numbered(32, "#.0.x")), " ", "||")+")").Releases()[0]
	for i := range 2000 {
		g.Put(&graph.Release{Node: graph.Node{ID: graph.ID{Namespace: "noisy", Name: fmt.Sprint(i)}, Dependencies: wide.Dependencies}})
	}
	v := policy.Admit(policy.Input{Graph: g}, writeOf(t, g, "db@2.0.0"))
	if len(v.Denials) != 1 || !strings.Contains(v.Denials[0].Message, "quiet/web") || !strings.Contains(fmt.Sprint(v.Warnings), "was not judged") {
		t.Errorf("got %+v", v)
	}
}

func TestALargeConflictIsStillFound(t *testing.T) {
	in := policy.Input{Graph: graphtest.Graph(t, "db@* "+numbered(300, "web#->db(!=1.0.#)"))}
	v := wantVerdict(t, in, "api->db(>=1.0.0,<1.0.300)", "deny:conflicting-constraints warn:floating-version")
	if message := v.Denials[0].Message; len(message) > 1000 {
		t.Errorf("the message has %d bytes", len(message))
	}
	wantVerdict(t, in, "api->db(>=1.0.0,<1.0.301)", "warn:floating-version")
}

func TestEveryMissingDependencyIsReportedThoughFewGetAGuess(t *testing.T) {
	g := graphtest.Graph(t, numbered(5000, "service-#"))
	v := policy.Admit(policy.Input{Graph: g}, writeOf(t, g, numbered(512, "web->servise-#")))
	guesses := slices.DeleteFunc(slices.Clone(v.Denials), func(d policy.Decision) bool { return !strings.Contains(d.Fix, "did you mean") })
	if len(v.Denials) != 512 || len(guesses) != 20 {
		t.Errorf("got %d denials, %d with a guess", len(v.Denials), len(guesses))
	}
}

func TestOneCycleAmongManyNewEdgesIsFound(t *testing.T) {
	in := policy.Input{Graph: graphtest.Graph(t, numbered(300, "db#")+"zed->web")}
	wantVerdict(t, in, numbered(300, "web->db#"), "")
	wantVerdict(t, in, numbered(300, "web->db#")+"web->zed", "deny:cycle")
}

func TestPatchesAreBoundedByWhatTheyCost(t *testing.T) {
	flow := func(n int) string { return "- {op: add, path: /a, value: [" + strings.Repeat("1,", n) + "1]}" }
	dashboard := "- op: append\n  value: |\n" + strings.Repeat(`    {"title": "requests per second", "type": "graph"},`+"\n", 15_000)
	for name, c := range map[string]struct {
		texts []string
		want  string
	}{
		"a flow list":         {[]string{flow(500_000)}, "warn:invalid-post-renderer"},
		"their sum":           {[]string{flow(60_000), flow(60_000)}, "warn:invalid-post-renderer"},
		"one after the large": {[]string{flow(500_000), "words"}, "deny:invalid-post-renderer warn:invalid-post-renderer"},
		"a dashboard":         {[]string{dashboard}, "deny:invalid-post-renderer"},
		"too many":            {slices.Repeat([]string{flow(0)}, 2000), "warn:invalid-post-renderer"},
	} {
		web := &graph.Release{Node: graph.Node{ID: graphtest.ID("web")}}
		for i, text := range c.texts {
			web.Patches = append(web.Patches, graph.Patch{Text: text, Target: &graph.PatchTarget{}, Field: fmt.Sprint("/", i)})
		}
		if got := outcome(policy.Admit(policy.Input{Graph: graph.New()}, policy.Change{New: web})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
