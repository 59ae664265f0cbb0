package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func verdictText(v Verdict) string {
	var words []string
	for _, d := range append(v.Denials, v.Warnings...) {
		words = append(words, string(d.Severity)+" "+outcome([]Finding{d.Finding}))
	}
	return strings.Join(words, ", ")
}

func TestAdmittingAKustomization(t *testing.T) {
	// The entries of a Kustomization that is named in loose have a readyExpr that reads no status.
	build := func(kustomizations, loose string) *graph.Graph {
		g := graphtest.Repository(t, "", kustomizations)
		if k := g.Kustomization(graphtest.ID(loose)); k != nil {
			k.Dependencies[0].ReadyExpr = "dep.spec.path != ''"
		}
		return g
	}
	for name, c := range map[string]struct{ stored, looseStored, write, looseWritten, want string }{
		"a bootstrap":           {"", "", "A;after=B", "", ""},
		"a cycle":               {"B;after=C C;after=A", "", "A;after=Z,B", "", "error deadlock(A B C)"},
		"itself":                {"A", "", "A;after=A", "", "error deadlock(A)"},
		"through a suspended":   {"B;after=A;suspend", "", "A;after=B", "", "error deadlock(A B)"},
		"a repair":              {"A;after=B B;after=A", "", "A;after=C", "", ""},
		"a stored cycle stays":  {"A;after=B B;after=A", "", "A;after=B,C", "", "warning deadlock(A B)"},
		"beside a stored cycle": {"A;after=B B;after=A", "", "C;after=A", "", ""},
		"other waits":           {"B=A;wait", "", "A;after=B", "", ""},
		"a loose entry":         {"B;after=A", "", "A;after=B", "A", "error deadlock(A B)"},
		"a stored loose entry":  {"B;after=A", "B", "A;after=B", "", "error deadlock(A B)"},
		"an entry is tightened": {"A;after=B B;after=A", "A", "A;after=B", "", "warning deadlock(A B)"},
	} {
		stored, written := build(c.stored, c.looseStored), build(c.write, c.looseWritten).Kustomizations()[0]
		for _, batch := range []bool{false, true} {
			if got := verdictText(Admit(Input{Graph: stored}, Change{Old: stored.Get(written.Ref()), New: written, Batch: batch})); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestEntriesBeyondTheLimitAreNotPassedInSilence(t *testing.T) {
	var many string
	for i := range limits.Dependencies {
		many += fmt.Sprintf("K%d,", i)
	}
	g := graphtest.Repository(t, "", "A;after="+many+"B B;after=A C;after=D D;after=E")
	g.Kustomization(graphtest.ID("D")).Omitted = []string{"dependencies"}
	for _, name := range []string{"A", "C"} {
		v := Admit(Input{Graph: g}, Change{New: g.Kustomization(graphtest.ID(name))})
		if len(v.Denials) != 0 || len(v.Warnings) != 1 || !strings.Contains(v.Warnings[0].Message, "over 512 dependencies") {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestApplyOrderAmongKustomizations(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want, fix string }{
		"a bootstrap":       {"", "Root=A,B A;after=B B", "", ""},
		"a reversal":        {"Root=A,B A;after=B B", "Root=A,B A B;after=A", "apply-order(B A)", "remove the dependency of apps/A on apps/B"},
		"with two parents":  {"P=A Q=B A;after=B B", "P=A Q=B A B;after=A", "", ""},
		"pruned too late":   {"Root=A,B,C A;after=B B;after=C C", "Root=A,C A C;after=A", "apply-order(C A B)", "delete apps/B from the cluster first"},
		"a real cycle":      {"Root=A,B A;after=B B", "Root=A,B A;after=B B;after=A", "deadlock(A B)", "remove one"},
		"a suspended cycle": {"Root=A,B A;after=B;suspend B", "Root=A,B A;after=B;suspend B;after=A", "apply-order(B A)", "remove one"},
		"a repair":          {"Root=A,B A;after=B B;after=A", "Root=A,B A;after=B B", "", ""},
	} {
		findings := Check(Input{Base: graphtest.Repository(t, "", c.before), Graph: graphtest.Repository(t, "", c.after)})
		if got := outcome(findings); got != c.want || got != "" && !strings.HasPrefix(findings[0].Fix, c.fix) {
			t.Errorf("%s: got %q, want %q: %+v", name, got, c.want, findings)
		}
	}
}
