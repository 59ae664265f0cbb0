package policy

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

var repository = graphtest.Repository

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

func TestACycleOfKustomizationsIsAnErrorWhateverItsReadyExprs(t *testing.T) {
	for _, expr := range []string{
		"dep.metadata.labels.v == self.metadata.labels.Ready",
		"dep.status.conditions.exists(c, c.type == 'Ready' && c.status != '')",
	} {
		g := repository(t, "", "A;after=B")
		g.Put(&graph.Kustomization{Node: graph.Node{ID: graphtest.ID("B"), Dependencies: []graph.Edge{{Ref: graphtest.Refs("A")[0], Reason: graph.DependsOn, ReadyExpr: expr}}}})
		if got := Check(Input{Graph: g}); outcome(got) != "deadlock(A B)" || got[0].Severity != Error {
			t.Errorf("%s: got %+v, want one error", expr, got)
		}
	}
}
