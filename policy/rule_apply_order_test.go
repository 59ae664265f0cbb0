package policy

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func TestApplyOrder(t *testing.T) {
	for name, c := range map[string]struct{ before, after, kustomizations, then, want string }{
		"bootstrap":              {"", "a->b b->c c", "", "", ""},
		"lockstep":               {"a->b(^1) b", "a->b(^2) b@2.0.0", "", "", ""},
		"prune":                  {"a->b b", "", "", "", "prune-order(b a)"},
		"reversal":               {"a->b b", "a b->a", "", "", "apply-order(b a)"},
		"reversal, other names":  {"b->a a", "b a->b", "K=a,b", "", "apply-order(a b)"},
		"reversal, retried":      {"a->b b", "a b->a", "A=a B=b", "", ""},
		"reversal, in order":     {"a->b b", "a b->a", "A=a B=b;after=A", "", "dependency-skips-wait(A)"},
		"reversal, out of order": {"a->b b", "a b->a", "A=a;after=Mid Mid;after=B B=b", "", "apply-order(b a)"},
		"passes the dry run":     {"a b c->a", "a->b b->c c", "", "", "apply-order(b c a)"},
		"the same, well named":   {"b c a->b", "b->c c->a a", "", "", ""},
		"pruned last":            {"a->b b->c c", "a c->a", "A=a B=b,c", "A=a B=c", ""},
		"pruned too late":        {"a->b b->c c", "a c->a", "K=a,b,c", "K=a,c", "apply-order(c b a)"},
		"a child comes after":    {"a->b b", "a b->a", "P=a,b", "P=b,C C=a", "prune-order(a P C) apply-order(b a)"},
		"pruned elsewhere":       {"a->b b->c c", "a c->a", "A=a B=b C=c", "A=a;after=C B C=c", ""},
		"never pruned":           {"a->b b->c c", "a c->a", "A=a B=b;keep C=c", "A=a;after=C B;keep C=c", "apply-order(c b a)"},
		"no retry is needed":     {"b c->e e", "b->c c e->b", "", "", ""},
		"a real cycle":           {"a->b b", "a->b b->a", "", "", "cycle(a b)"},
		// Y's dry run passes only until X and Z have been applied.
		"a race": {"x y z->x w->y", "x->y y->z z->w w", "X=x Y=y,w Z=z", "", "apply-order(y z w)"},
	} {
		in := Input{Base: repository(t, c.before, c.kustomizations), Graph: repository(t, c.after, cmp.Or(c.then, c.kustomizations))}
		if got := outcome(Check(in)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestApplyOrderNamesTheEdgeToRemoveFirst(t *testing.T) {
	f := Check(Input{Base: repository(t, "a->b b", "K=a,b"), Graph: repository(t, "a b->a", "K=a,b")})[0]
	if !strings.Contains(f.Message, "Kustomization apps/K would be refused") || !strings.Contains(f.Message, "apps/a -> apps/b -> apps/a") ||
		!strings.HasPrefix(f.Fix, "remove the dependency of apps/a on apps/b") || f.Field != "/spec/dependsOn/0" {
		t.Errorf("%+v", f)
	}
}

func TestApplyOrderFollowsPoliciesThatRefuseBatches(t *testing.T) {
	source := &HelmReleasePolicy{Spec: Spec{Rules: map[string]RuleConfig{
		"missing-dependency": {InBatch: Deny}, "has-dependents": {InBatch: Deny},
	}}}
	strict, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ before, after, kustomizations, want string }{
		{"", "a->b b", "", "apply-order(a b)"},
		{"", "a->b b", "A=a B=b", ""},
		{"b->a a", "", "", ""},
	} {
		in := Input{Base: repository(t, c.before, ""), Graph: repository(t, c.after, c.kustomizations), Policies: []*Policy{strict}}
		if got := outcome(Check(in)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestIndependentReversalsDoNotMultiply(t *testing.T) {
	var before, after, kustomizations string
	for i := range 40 {
		before += fmt.Sprintf(" a%d->b%[1]d b%[1]d", i)
		after += fmt.Sprintf(" b%d->a%[1]d a%[1]d", i)
		kustomizations += fmt.Sprintf(" A%d=a%[1]d B%[1]d=b%[1]d", i)
	}
	if got := outcome(Check(Input{Base: repository(t, before, kustomizations), Graph: repository(t, after, kustomizations)})); got != "" {
		t.Error(got)
	}
}
