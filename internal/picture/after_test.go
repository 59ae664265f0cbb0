package picture

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func layered(t testing.TB, releases, kustomizations string, focus ...string) Cluster {
	t.Helper()
	in := Input{Path: "clusters/prod", Graph: graphtest.Repository(t, releases, kustomizations)}
	for _, name := range focus {
		in.Focus = append(in.Focus, graphtest.ID(name))
	}
	return New(in)
}

func TestDrawnOrderOfKustomizations(t *testing.T) {
	const chain = "Infra=a;wait Data=db;wait;after=Infra Apps=web;after=Data"
	for _, c := range []struct{ name, releases, kustomizations, focus, want string }{
		{"a chain", "a db web", chain, "", "db~>a web~>db"},
		{"an own entry is drawn as one", "a db web->db", chain, "", "db~>a web->db"},
		{"and stays beside a longer way of Kustomizations", "a db web->a", chain, "", "db~>a web->a web~>db"},
		{"an order that own entries imply is left out", "a b->a x", "Infra=a,b;wait Apps=x;after=Infra", "", "b->a x~>b"},
		{"no wait, no order", "a x", "Infra=a Apps=x;after=Infra", "", ""},
		{"many after many", "a b x y z", "Infra=a,b;wait Apps=x,y,z;after=Infra", "", "x~>Infra y~>Infra z~>Infra Infra~>a Infra~>b"},
		{"a deadlock is faulty", "a->x x", "Infra=a;wait Apps=x;after=Infra", "", "a=>x x=>a"},
		{"focus follows both kinds", "a db web job->db other", chain + " Other=other;after=Infra", "db", "db~>a job->db web~>db"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var words []string
			for r, n := range layered(t, c.releases, c.kustomizations, strings.Fields(c.focus)...).bundled().arrows(Options{}) {
				arrow := "->"
				if n.Faulty {
					arrow = "=>"
				} else if n.After() {
					arrow = "~>"
				}
				words = append(words, r.Name+arrow+n.Name)
			}
			if got := strings.Join(words, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestInventoriesOrderTheUsersOfCRDs(t *testing.T) {
	kilns := graph.API{Group: "kilns.example.com"}
	c := New(Input{Graph: graph.New(
		&graph.Release{Node: graph.Node{ID: graphtest.ID("a"), APIs: &graph.APIs{Live: true, Uses: []graph.UsedAPI{{API: kilns}}}}},
		&graph.Release{Node: graph.Node{ID: graphtest.ID("operator"), APIs: &graph.APIs{Live: true, Provides: []graph.ProvidedAPI{{API: kilns}}}}},
	)})
	for format, want := range map[string]string{
		"tree": "wave 2\n└── apps/a\n    └── after apps/operator (CustomResourceDefinition of kilns.example.com)",
		"json": `"CustomResourceDefinition/kilns.example.com"`,
	} {
		var out strings.Builder
		if err := Write(&out, format, []Cluster{c}, Options{}); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s lacks %q: %v\n%s", format, want, err, &out)
		}
	}
}

func TestDiagramsTellTheTwoOrdersApart(t *testing.T) {
	c := layered(t, "a b x y z w->x", "Infra=a,b;wait Apps=x,y,z;after=Infra")
	for format, wanted := range map[string][]string{
		"dot":     {`c0r6 [label="Kustomization apps/Infra\nwaits for 2 releases" shape=folder`, "c0r5 -> c0r2\n", `c0r2 -> c0r6 [color="#1b7c83" style=dashed`},
		"mermaid": {`c0r6[["Kustomization apps/Infra<br>waits for 2 releases"]]`, "c0r5 --> c0r2", "c0r2 --o c0r6", "linkStyle 0,1,2,4,5 stroke:#1b7c83"},
	} {
		for _, want := range wanted {
			if got := write(t, format, Options{}, c); !strings.Contains(got, want) {
				t.Errorf("%s lacks %s:\n%s", format, want, got)
			}
		}
	}
}

// Bundling and leaving out must lose no order, and invent none.
func TestDrawingHasTheOrderOfTheModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var releases, kustomizations []string
		for k := range rapid.IntRange(1, 6).Draw(rt, "kustomizations") {
			var own []string
			for range rapid.IntRange(0, 4).Draw(rt, "releases") {
				own, releases = append(own, fmt.Sprint("r", len(releases))), append(releases, fmt.Sprint("r", len(releases)))
			}
			word := fmt.Sprintf("K%d=%s", k, strings.Join(own, ",")) + rapid.SampledFrom([]string{";wait", ";wait", ""}).Draw(rt, "wait")
			for range min(k, rapid.IntRange(0, 2).Draw(rt, "dependencies")) {
				word += fmt.Sprint(";after=K", rapid.IntRange(0, k-1).Draw(rt, "on"))
			}
			kustomizations = append(kustomizations, word)
		}
		c := layered(t, strings.Join(releases, " "), strings.Join(kustomizations, " "))
		drawn, needs := graph.New(), map[graph.ID][]graph.Edge{}
		for r, n := range c.bundled().arrows(Options{}) {
			needs[r.ID] = append(needs[r.ID], graph.Dependency(graph.KindRelease, n.ID, ""))
			drawn.Put(&graph.Release{Node: graph.Node{ID: r.ID, Dependencies: needs[r.ID]}})
		}
		for _, r := range c.Releases {
			var want []graph.ID
			after, _ := c.waits.After(r.ID, len(releases))
			for _, a := range after {
				want = append(want, a.ID)
			}
			got := slices.DeleteFunc(drawn.Upstream(r.ID), func(id graph.ID) bool { return id.Namespace != graphtest.Namespace })
			if !slices.Equal(got, want) {
				rt.Fatalf("%v: %s is drawn after %v, and is after %v", kustomizations, r.ID, got, want)
			}
		}
		if d := draw(0, c); len(d.Boxes) != len(c.Releases)+len(c.bundled().Junctions) {
			rt.Fatalf("%v: the page has %d boxes", kustomizations, len(d.Boxes))
		}
	})
}
