package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

// repository builds a graph from releases, as graphtest writes them, and from
// Kustomizations such as "Apps=web,Child;after=Infra;wait". A capital letter
// marks a Kustomization. The options are after, checks, wait, keep and suspend.
func repository(t testing.TB, releases, kustomizations string) *graph.Graph {
	t.Helper()
	g := graphtest.Graph(t, releases)
	refs := func(names string) (list []graph.Ref) {
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
			ref := graph.Ref{Kind: graph.KindRelease, ID: graphtest.ID(name)}
			if name != strings.ToLower(name) {
				ref.Kind = graph.KindKustomization
			}
			list = append(list, ref)
		}
		return list
	}
	for word := range strings.FieldsSeq(kustomizations) {
		parts := strings.Split(word, ";")
		name, applies, _ := strings.Cut(parts[0], "=")
		k := &graph.Kustomization{
			ID: graphtest.ID(name), Applies: refs(applies), Wait: slices.Contains(parts, "wait"),
			Prune: !slices.Contains(parts, "keep"), Suspended: slices.Contains(parts, "suspend"),
		}
		for _, part := range parts[1:] {
			switch option, names, _ := strings.Cut(part, "="); option {
			case "after":
				for _, ref := range refs(names) {
					k.Dependencies = append(k.Dependencies, graph.Dependency{ID: ref.ID, Field: "/spec/dependsOn/0"})
				}
			case "checks":
				k.HealthChecks = refs(names)
			}
		}
		g.Put(k)
	}
	return g
}

// outcome writes each finding as rule(object related...).
func outcome(findings []Finding) string {
	var words []string
	for _, f := range findings {
		words = append(words, f.Rule+"("+graphtest.Names(append([]graph.ID{f.Object.ID}, f.Related...))+")")
	}
	return strings.Join(words, " ")
}

func TestDeadlock(t *testing.T) {
	for name, c := range map[string]struct{ releases, kustomizations, want string }{
		"sound":                  {"web->db db", "Infra=db;wait Apps=web;after=Infra;wait", ""},
		"self":                   {"", "A;after=A", "deadlock(A)"},
		"cycle":                  {"", "A;after=B B;after=A C;after=A", "deadlock(A B)"},
		"two cycles":             {"", "A;after=B B;after=A,C C;after=B", "deadlock(A B) deadlock(C B)"},
		"through wait":           {"web->db db", "Infra=web;wait Apps=db;after=Infra", "deadlock(Infra web db Apps)"},
		"through a health check": {"web->db db", "Infra=web;checks=web Apps=db;after=Infra", "deadlock(Infra web db Apps)"},
		"nothing waits":          {"web->db db", "Infra=web Apps=db;after=Infra", ""},
		"wait overrides checks":  {"db", "Infra;wait;checks=db Apps=db;after=Infra", ""},
		"child after parent":     {"", "Parent=Child;wait Child;after=Parent", "deadlock(Child Parent)"},
		"parent does not wait":   {"", "Parent=Child Child;after=Parent", ""},
		"parent after child":     {"", "Parent=Child;after=Child Child", "deadlock(Child Parent)"},
		"another applies it too": {"web->db db", "Infra=web;wait Apps=db;after=Infra Early=db", ""},
		"bootstrap":              {"", "Root=Root,Apps;wait Apps", ""},
		"apply each other":       {"", "Root=Flux Flux=Root Apps;after=Root", ""},
		"suspended":              {"", "A;after=B B;after=A;suspend", ""},
		"releases alone":         {"a->b b->a", "Infra=a,b;wait Apps;after=Infra", "cycle(a b)"},
		"absent":                 {"", "Apps;after=Infra", "missing-dependency(Apps Infra)"},
		"undecided":              {"", "Apps;after=${NAME},Db-prod Db-${ENV}", ""},
	} {
		if got := outcome(Check(Input{Graph: repository(t, c.releases, c.kustomizations)})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDeadlockGivesTheReasonForEachStep(t *testing.T) {
	f := Check(Input{Graph: repository(t, "web->db db", "Infra=web;wait Apps=db;after=Infra")})[0]
	want := `Kustomization apps/Infra can never become Ready, because it waits for itself:
Kustomization apps/Infra applies HelmRelease apps/web and has wait: true
HelmRelease apps/web depends on HelmRelease apps/db
HelmRelease apps/db is applied by Kustomization apps/Apps
Kustomization apps/Apps depends on Kustomization apps/Infra`
	if f.Message != want || f.Field != "/spec/wait" {
		t.Errorf("%s\nat %s", f.Message, f.Field)
	}
}

func TestAReadyExprThatIgnoresReadinessIsNoWait(t *testing.T) {
	for expr, want := range map[string]string{
		"dep.metadata.labels.v == self.metadata.labels.v":                      "",
		"dep.status.conditions.exists(c, c.type == 'Ready' && c.status != '')": "deadlock(A B)",
	} {
		g := repository(t, "", "A;after=B")
		g.Put(&graph.Kustomization{ID: graphtest.ID("B"), Dependencies: []graph.Dependency{{ID: graphtest.ID("A"), ReadyExpr: expr}}})
		if got := outcome(Check(Input{Graph: g})); got != want {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
}
