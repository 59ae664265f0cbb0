package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func TestPruneOrder(t *testing.T) {
	ordered, err := Compile(&HelmReleasePolicy{Spec: Spec{Rules: map[string]RuleConfig{"has-dependents": {Action: Deny, InBatch: Deny}}}})
	if err != nil {
		t.Fatal(err)
	}
	withPolicy := func(in *Input) { in.Policies = []*Policy{ordered} }
	db := func(in *Input) *graph.Release { return in.Base.Release(graphtest.ID("db")) }
	const pair, stacked = "web->db db", "Infra=db;wait Apps=web;after=Infra"
	for name, c := range map[string]struct {
		releases, kustomizations, left, then string
		adjust                               func(*Input)
		want                                 string
	}{
		"together":             {"a->db b->db db", "K=a,b,db", "", "K", nil, "prune-order(db a b)"},
		"loose files":          {pair, "", "", "", nil, "prune-order(db web)"},
		"the dependent alone":  {pair, "K=web,db", "db", "K=db", nil, ""},
		"unrelated":            {"web db", "K=web,db", "", "K", nil, ""},
		"nothing prunes":       {pair, "K=web,db;keep", "", "K;keep", nil, ""},
		"with their owner":     {pair, "Root=K K=web,db", "", "Root", nil, "prune-order(db web)"},
		"the owner is left":    {pair, "Root=K;keep K=web,db", "", "Root;keep", nil, ""},
		"through their owners": {"web db", stacked, "", "Infra;wait Apps;after=Infra", nil, "prune-order(db web)"},
		"the policy":           {pair, "K=web,db", "", "K", withPolicy, ""},
		"beyond the policy":    {"web db", stacked, "", "Infra;wait Apps;after=Infra", withPolicy, "prune-order(db web)"},
		"exempt":               {pair, "K=web,db", "", "K", func(in *Input) { db(in).NeverPruned = true }, ""},
		"suspended":            {pair, "K=web,db", "", "K", func(in *Input) { db(in).Suspended = true }, ""},
		"not rendered":         {pair, "K=web,db", "", "K", unread("K"), ""},
		"another is unread":    {pair, "K=web,db L", "", "K L", unread("L"), "prune-order(db web)"},
		"a move":               {"db", "A=db B", "db", "A B=db", nil, "prune-order(db A B)"},
		"a renamed owner":      {"db", "Root=A A=db", "db", "Root=B B=db", nil, "prune-order(db A B)"},
		"a moved owner":        {"db", "A=K B K=db", "db", "A B=K K=db", nil, "prune-order(db A B)"},
		"one of two owners":    {"db", "A=db B=db", "db", "A B=db", nil, ""},
		"a move, not pruned":   {"db", "A=db;keep B", "db", "A;keep B=db", nil, ""},
		"a move, exempt":       {"db", "A=db B", "db", "A B=db", func(in *Input) { db(in).NeverPruned = true }, ""},
		"a move, in order":     {"db", "A=db;after=B B", "db", "A;after=B B=db", nil, ""},
		"a second owner":       {"db", "A=db B", "db", "A=db B=db", nil, ""},
	} {
		in := Input{Base: graphtest.Repository(t, c.releases, c.kustomizations), Graph: graphtest.Repository(t, c.left, c.then)}
		for _, k := range in.Base.Kustomizations() {
			k.PrunesWhenDeleted = k.Prune
		}
		if c.adjust != nil {
			c.adjust(&in)
		}
		if got := outcome(slices.DeleteFunc(Check(in), func(f Finding) bool { return f.Rule != "prune-order" })); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func unread(kustomization string) func(*Input) {
	return func(in *Input) {
		in.Inventory = &inventory.Cluster{}
		in.Inventory.AddUnknown(inventory.Unknown{Cause: inventory.Unread, Owner: graph.Ref{Kind: graph.KindKustomization, ID: graphtest.ID(kustomization)}})
	}
}

func TestARefusalOrdersOnlyAPruneThatIsRetried(t *testing.T) {
	ordered, err := Decode([]byte(`{"apiVersion":"helmlatch.io/v1","kind":"HelmReleasePolicy","metadata":{"name":"p"},"spec":{"rules":{"has-dependents":{"action":"deny","inBatch":"deny"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		version string
		owner   graph.Kind
		want    string
	}{
		{"2.9.0", graph.KindKustomization, ""},
		{"2.8.8", graph.KindKustomization, "leaves it running for good"},
		{"2.9.0", graph.KindResourceSet, "may uninstall it first"},
	} {
		base, now := &inventory.Cluster{}, &inventory.Cluster{Flux: inventory.Flux{{Version: c.version}}}
		for _, name := range []string{"web", "db"} {
			base.Add(&inventory.Object{
				APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: "apps", Name: name, Owner: graph.Ref{Kind: c.owner, ID: graphtest.ID("All")},
			})
		}
		got := Check(Input{Base: graphtest.Graph(t, "web->db db"), Graph: graph.New(), BaseInventory: base, Inventory: now, Policies: []*Policy{ordered}})
		got = slices.DeleteFunc(got, func(f Finding) bool { return f.Rule != "prune-order" })
		if (len(got) > 0) != (c.want != "") || len(got) > 0 && (!strings.Contains(got[0].Message, c.want) || strings.Contains(got[0].Fix, "inBatch")) {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}
