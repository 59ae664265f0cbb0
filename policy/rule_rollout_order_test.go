package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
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
		"across two sources":   {"web->db db", "web@2.0.0->db db@2.0.0", "Infra=db;wait;source=GitRepository:a Apps=web;after=Infra;source=GitRepository:b", unordered},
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

func TestRolloutOrderOfOneSource(t *testing.T) {
	state := func(tag string) *graph.Graph {
		g, source := repository(t, "web->db db", ""), &graph.Source{Kind: graph.KindOCIRepository, Node: graph.Node{ID: graphtest.ID("chart")}, Version: graph.DeclareTag(tag)}
		for _, r := range g.Releases() {
			r.ChartRef = new(source.Ref())
		}
		g.Put(source)
		return g
	}
	if findings := Check(Input{Base: state("1.0.0"), Graph: state("2.0.0")}); len(findings) > 0 {
		t.Errorf("one tag moves both releases, and gives %+v", findings)
	}
}

func TestRolloutOrderOfValues(t *testing.T) {
	const ordering = "Infra=db;wait Apps=web;after=Infra"
	settings := graphtest.Refs("ConfigMap:settings")[0]
	for name, c := range map[string]struct {
		kustomizations, readyExpr string
		// web, db and data say what the commit changes. db takes values from the ConfigMap.
		web, db, data, warns bool
	}{
		"both":                              {web: true, db: true, warns: true},
		"one":                               {web: true},
		"Kustomizations order them":         {kustomizations: ordering, web: true, db: true},
		"but not under a readyExpr":         {kustomizations: ordering, readyExpr: "dep.status.observedGeneration > 0", web: true, db: true, warns: true},
		"nor the data of a ConfigMap alone": {kustomizations: ordering, web: true, data: true, warns: true},
	} {
		state := func(after bool) (*graph.Graph, *inventory.Cluster) {
			values := func(format string, changed bool) []byte { return fmt.Appendf(nil, format, after && changed) }
			g := repository(t, "web->db db", c.kustomizations)
			web, db := g.Release(graphtest.ID("web")), g.Release(graphtest.ID("db"))
			web.Manifest = values(`{"spec": {"values": {"new": %t}}}`, c.web)
			db.Manifest = values(`{"spec": {"values": {"new": %t}, "valuesFrom": [{"kind": "ConfigMap", "name": "settings"}]}}`, c.db)
			db.References = []graph.Edge{{Ref: settings, Reason: graph.TakesValues}}
			objects := &inventory.Cluster{}
			objects.Add(&inventory.Object{APIVersion: "v1", Kind: string(settings.Kind), Namespace: settings.Namespace, Name: settings.Name, JSON: values(`{"data": {"values.yaml": "new: %t"}}`, c.data)})
			if k := g.Kustomization(graphtest.ID("Apps")); k != nil {
				k.Dependencies[0].ReadyExpr = c.readyExpr
			}
			return g, objects
		}
		var in Input
		in.Base, in.BaseInventory = state(false)
		in.Graph, in.Inventory = state(true)
		if got := outcome(Check(in)); (got == "rollout-order(web db)") != c.warns {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
