package policy

import (
	"strings"
	"testing"
)

func TestRolloutOrder(t *testing.T) {
	const outside, unordered = "may still be running", "nothing orders"
	for name, c := range map[string]struct{ before, after, kustomizations, want string }{
		"lockstep bump":        {"web->db(^1) db", "web@2.0.0->db(^2) db@2.0.0", "", outside},
		"lockstep revert":      {"web@2.0.0->db(>=2) db@2.0.0", "web->db(>=1) db", "", outside},
		"gated bump":           {"web->db(>=1) db", "web@2.0.0->db(>=2) db@2.0.0", "", ""},
		"no range":             {"web->db db", "web@2.0.0->db db@2.0.0", "", unordered},
		"range admits both":    {"web->db(>=1) db", "web@2.0.0->db(>=1) db@2.0.0", "", unordered},
		"only the range moves": {"web->db(^1) db", "web->db(^2) db@2.0.0", "", ""},
		"only the dependent":   {"web->db db", "web@2.0.0->db db", "", ""},
		"a v prefix":           {"web->db db", "web@2.0.0->db db@v1.0.0", "", ""},
		"new dependent":        {"db", "web->db db@2.0.0", "", ""},
		"waited for":           {"web->db db", "web@2.0.0->db db@2.0.0", "Infra=db;wait Mid;after=Infra Apps=web;after=Mid", ""},
		"not waited for":       {"web->db db", "web@2.0.0->db db@2.0.0", "Infra=db Apps=web;after=Infra", unordered},
	} {
		findings := Check(Input{Base: repository(t, c.before, c.kustomizations), Graph: repository(t, c.after, c.kustomizations)})
		if c.want == "" && len(findings) == 0 {
			continue
		}
		if outcome(findings) != "rollout-order(web db)" || c.want == "" || !strings.Contains(findings[0].Message, c.want) || findings[0].Severity != Warning {
			t.Errorf("%s: got %+v, want %q", name, findings, c.want)
		}
	}
}
