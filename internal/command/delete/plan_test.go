package teardown_test

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	teardown "github.com/helmlatch/helmlatch/internal/command/delete"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func TestNewPlan(t *testing.T) {
	for _, c := range []struct {
		name, graph, named, terminating string
		withDependents                  bool
		want                            string
	}{
		{name: "a chain", graph: "web->api api->db db", named: "db api web", want: "web | api | db"},
		{name: "a name given twice", graph: "db", named: "db db", want: "db"},
		{name: "dependencies stay", graph: "web->api api->db db", named: "web", want: "web"},
		{name: "a diamond", graph: "web->a web->b a->db b->db db", named: "db", withDependents: true, want: "web | a b | db"},
		{name: "across namespaces", graph: "x/web->db db other", named: "db", withDependents: true, want: "x/web | db"},
		{name: "a cycle goes together", graph: "a->b b->a web->a", named: "a", withDependents: true, want: "web | a b"},
		{name: "a release that needs itself", graph: "a->a", named: "a", want: "a"},
		{name: "a terminating dependent is waited for", graph: "web->db db", named: "db", terminating: "web", want: "web | db"},
		{name: "stranding", graph: "web->db x/job->db db", named: "db", want: "apps/db is needed by apps/web, x/job"},
		{name: "stranding the middle", graph: "web->api api->db db", named: "web db", want: "apps/db is needed by apps/api"},
		{name: "a slip", graph: "postgres", named: "postgers", want: "there is no HelmRelease apps/postgers: did you mean apps/postgres?"},
		{name: "another namespace", graph: "data/db", named: "db", want: "there is no HelmRelease apps/db: did you mean data/db?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := graphtest.Graph(t, c.graph)
			if c.terminating != "" {
				r := *g.Release(graphtest.ID(c.terminating))
				r.Terminating = true
				g.Put(&r)
			}
			var named []graph.ID
			for name := range strings.FieldsSeq(c.named) {
				named = append(named, graphtest.ID(name))
			}
			plan, err := teardown.NewPlan(g, named, c.withDependents)
			var got []string
			for _, step := range plan {
				got = append(got, graphtest.Names(step))
			}
			if err != nil {
				got = append(got, err.Error())
			}
			if got := strings.Join(got, " | "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
