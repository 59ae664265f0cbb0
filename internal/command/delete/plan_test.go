package delete_test

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	deletecmd "github.com/helmlatch/helmlatch/internal/command/delete"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func TestNewPlan(t *testing.T) {
	const layers = "Infra=operator;wait Data=db;wait;after=Infra Apps=web;after=Data"
	overtaken := func(staying string) string {
		return "what Kustomizations put after apps/operator stays, and may need it: " + staying + ". Name those too, to have them deleted first"
	}
	for _, c := range []struct {
		name, graph, kustomizations, named, terminating, provider string
		withDependents                                            bool
		want                                                      string
	}{
		{name: "a chain", graph: "web->api api->db db", named: "db api web", want: "web | api | db"},
		{name: "a name given twice", graph: "db", named: "db db", want: "db"},
		{name: "dependencies stay", graph: "web->api api->db db", named: "web", want: "web"},
		{name: "a diamond", graph: "web->a web->b a->db b->db db", named: "db", withDependents: true, want: "web | a b | db"},
		{name: "across namespaces", graph: "x/web->db db other", named: "db", withDependents: true, want: "x/web | db"},
		{name: "a cycle goes together", graph: "a->b b->a web->a", named: "a", withDependents: true, want: "web | a b"},
		{name: "a release that needs itself", graph: "a->a", named: "a", want: "a"},
		{name: "a terminating dependent is waited for", graph: "web->db db", named: "db", terminating: "web", want: "web | db"},
		{name: "stranding", graph: "web->db x/job->db db", named: "db", want: "apps/db is needed by apps/web, x/job\n" + deletecmd.ErrStranded.Error()},
		{name: "stranding the middle", graph: "web->api api->db db", named: "web db", want: "apps/db is needed by apps/api\n" + deletecmd.ErrStranded.Error()},
		{name: "Kustomizations' order", graph: "web db operator", kustomizations: layers, named: "operator db web", want: "web | db | operator"},
		{name: "that order through one that stays", graph: "web db operator", kustomizations: layers, named: "operator web", want: "web | operator | " + overtaken("apps/db")},
		{name: "that order adds no release", graph: "web db operator", kustomizations: layers, named: "operator", withDependents: true, want: "operator | " + overtaken("apps/db, apps/web")},
		{name: "a Kustomization that does not wait", graph: "web db", kustomizations: "Data=db Apps=web;after=Data", named: "db web", want: "db web"},
		{name: "the users of CRDs", graph: "web db operator", provider: "operator", named: "operator web",
			want: "web | operator | what uses the CRDs of apps/operator stays, and may need it: apps/db. Name those too, to have them deleted first"},
		{name: "a declared order wins over them", graph: "operator->db db", provider: "operator", named: "operator db", want: "operator | db"},
		{name: "a slip", graph: "postgres", named: "postgers", want: "there is no HelmRelease apps/postgers: did you mean apps/postgres?"},
		{name: "another namespace", graph: "data/db", named: "db", want: "there is no HelmRelease apps/db: did you mean data/db?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := graphtest.Repository(t, c.graph, c.kustomizations)
			if c.terminating != "" {
				r := *g.Release(graphtest.ID(c.terminating))
				r.Terminating = true
				g.Put(&r)
			}
			for _, r := range g.Releases() {
				stored, kilns := *r, graph.API{Group: "kilns.example.com"}
				if stored.APIs = (&graph.APIs{Live: true, Uses: []graph.UsedAPI{{API: kilns}}}); r.Name == c.provider {
					stored.APIs.Provides = []graph.ProvidedAPI{{API: kilns}}
				}
				g.Put(&stored)
			}
			var named []graph.ID
			for name := range strings.FieldsSeq(c.named) {
				named = append(named, graphtest.ID(name))
			}
			plan, err := deletecmd.NewPlan(g, named, c.withDependents)
			var got []string
			for _, step := range plan {
				got = append(got, graphtest.Names(step))
			}
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, plan.Overtaken(g)...)
			}
			if got := strings.Join(got, " | "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
