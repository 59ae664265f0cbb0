package picture

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/policy"
)

func cluster(t testing.TB, text string, focus ...string) Cluster {
	t.Helper()
	g := graphtest.Graph(t, text)
	in := Input{Path: "clusters/prod", Graph: g, Findings: policy.Check(policy.Input{Graph: g})}
	for _, name := range focus {
		in.Focus = append(in.Focus, graphtest.ID(name))
	}
	return New(in)
}

func write(t testing.TB, format string, o Options, clusters ...Cluster) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, format, clusters, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// edges writes an implied edge as "a..b" and a faulty one as "a=>b".
func edges(c Cluster) string {
	var words []string
	for r, n := range c.arrows(Options{ImpliedEdges: true}) {
		arrow := map[[2]bool]string{{}: "->", {true, false}: "..", {false, true}: "=>"}[[2]bool{n.Implied, n.Faulty}]
		words = append(words, r.Name+arrow+n.Name+n.Range)
	}
	return strings.Join(words, " ")
}

func TestEdges(t *testing.T) {
	for _, c := range []struct{ name, graph, focus, want string }{
		{"a longer path implies an edge", "web->api web->db api->db db", "", "api->db web->api web..db"},
		{"an edge with a range stays", "web->api web->db(>=1) api->db db", "", "api->db web->api web->db>=1"},
		{"a mismatch is faulty", "web->db(>=2) web->api db api", "", "web->api web=>db>=2"},
		{"an edge to a missing release is faulty", "web->api web->db api->db", "", "api=>db web->api web=>db"},
		{"every edge of a cycle is faulty", "a->b b->c c->a web->a web->b", "", "a=>b b=>c c=>a web->a web->b"},
		{"so is a self-dependency", "a->a", "", "a=>a"},
		{"two ranges on one edge both hold", "web->db(1.x||2.x) web->db(<2.5) db", "", "web->db1.x, <2.5 || 2.x, <2.5"},
		{"focus keeps both directions and no siblings", "web->api web->cache api->db job->db db cache", "api", "api->db web->api"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := edges(cluster(t, c.graph, strings.Fields(c.focus)...)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestDrawingKeepsEveryOrderAndOverlapsNothing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		words := []string{"r0"}
		for i := range rapid.IntRange(0, 20).Draw(rt, "unconnected") {
			words = append(words, fmt.Sprintf("u%d", i))
		}
		for range rapid.IntRange(0, 30).Draw(rt, "edges") {
			words = append(words, fmt.Sprintf("r%d->r%d", rapid.IntRange(0, 11).Draw(rt, "from"), rapid.IntRange(0, 11).Draw(rt, "to")))
		}
		g := graphtest.Graph(t, strings.Join(words, " "))
		in := Input{Graph: g}
		c := New(in)
		drawn := []string{"r0"}
		for r, n := range c.arrows(Options{}) {
			drawn = append(drawn, r.Name+"->"+n.Name)
		}
		reduced := graphtest.Graph(t, strings.Join(drawn, " "))
		for _, r := range g.Releases() {
			if got, want := reduced.Upstream(r.ID), g.Upstream(r.ID); !slices.Equal(got, want) {
				rt.Fatalf("the arrows lead from %s to %v, want %v", r.ID, got, want)
			}
		}
		in.Focus = []graph.ID{graphtest.ID("r0")}
		for _, c := range []Cluster{c, New(in)} {
			d := draw(0, c)
			if len(d.Boxes) != len(c.Releases) {
				rt.Fatalf("%d boxes for %d releases", len(d.Boxes), len(c.Releases))
			}
			for i, a := range d.Boxes {
				if a.Y < headerHeight || a.Y+d.BoxHeight > d.Height || a.X+a.Width > d.Width {
					rt.Fatalf("%s is outside the drawing", a.ID)
				}
				for _, b := range d.Boxes[:i] {
					if a.X < b.X+b.Width && b.X < a.X+a.Width && max(a.Y, b.Y)-min(a.Y, b.Y) < d.BoxHeight {
						rt.Fatalf("%s overlaps %s", a.ID, b.ID)
					}
				}
			}
		}
	})
}

func TestFormats(t *testing.T) {
	c := cluster(t, "web->api web->db api->db(>=2) api->queue db@1.4.0")
	for format, want := range map[string]string{
		"tree": `clusters/prod: 3 releases, 4 dependencies, 3 waves
not here
└── apps/queue missing
    └── error: apps/api depends on apps/queue, which does not exist [missing-dependency]
wave 1
└── apps/db 1.4.0
wave 2
└── apps/api 1.0.0
    ├── needs apps/db >=2
    ├── needs apps/queue
    ├── error: apps/api depends on apps/queue, which does not exist [missing-dependency]
    └── error: apps/api needs apps/db >=2, but it is declared at 1.4.0 [version-mismatch]
wave 3
└── apps/web 1.0.0
    ├── needs apps/api
    └── needs apps/db
`,
		"json": `{"clusters":[{"path":"clusters/prod","releases":[{"id":"apps/db","version":"1.4.0","wave":1,"dependsOn":[],"after":[]},` +
			`{"id":"apps/api","version":"1.0.0","wave":2,"dependsOn":[{"id":"apps/db","version":">=2"},{"id":"apps/queue"}],"after":[]},` +
			`{"id":"apps/web","version":"1.0.0","wave":3,"dependsOn":[{"id":"apps/api"},{"id":"apps/db"}],"after":[]}],"kustomizations":[]}]}`,
	} {
		got := write(t, format, Options{}, c)
		if format == "json" {
			got = strings.Join(strings.Fields(got), "")
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}

	for _, d := range []struct {
		format, implied string
		want            []string
	}{
		{"dot", "c0r3 -> c0r1 [style=dotted]", []string{`label="wave 3"`, `c0r1 [label="apps/db\n1.4.0"`, `c0r2 -> c0r1 [label=">=2" color="#cf222e"`, "c0r3 -> c0r2\n"}},
		{"mermaid", "c0r3 -.-> c0r1", []string{`["wave 3"]`, `c0r2("apps/api<br>1.0.0"):::broken`, `c0r2 -->|"#62;=2"| c0r1`, "linkStyle 0,1 stroke:#cf222e"}},
	} {
		got := write(t, d.format, Options{}, c)
		for _, want := range d.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", d.format, want, got)
			}
		}
		if strings.Contains(got, d.implied) || !strings.Contains(write(t, d.format, Options{ImpliedEdges: true}, c), d.implied) {
			t.Errorf("%s must have %q with ImpliedEdges, and only then", d.format, d.implied)
		}
	}
}

func TestCaption(t *testing.T) {
	for want, r := range map[string]Release{
		"1.0.0 rolled-out":        {Wave: 1, Version: "1.0.0", Live: rollout.Status{Phase: "rolled-out", Running: "1.0.0"}},
		"1.0.0 → 2.0.0 upgrading": {Wave: 1, Version: "2.0.0", Live: rollout.Status{Phase: "upgrading", Running: "1.0.0"}},
		"1.2.3 rolled-out":        {Wave: 1, Version: "1.x", Live: rollout.Status{Phase: "rolled-out", Running: "1.2.3", Wanted: "1.2.3"}},
		"external":                {},
	} {
		if got := r.Caption(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "a\"] -> b \\N &lt; <b>`x`%%{init}%%\n\x1b[2J"
	c := Cluster{Path: name, Releases: []Release{{ID: graph.ID{Namespace: "apps", Name: name}, Wave: 1}}}
	for format, want := range map[string]string{
		"tree":    "apps/a\"] -> b \\N &lt; <b>`x`%%{init}%% \\x1b[2J\n",
		"dot":     `[label="apps/a\"] -> b \\N &amp;lt; <b>` + "`x`" + `%%{init}%% \\x1b[2J" `,
		"mermaid": `("apps/a#34;#93; -#62; b #92;N #38;lt#59; #60;b#62;#96;x#96;#37;#37;#123;init#125;#37;#37; #92;x1b#91;2J")`,
	} {
		if got := write(t, format, Options{}, c); !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s lacks %s:\n%s", format, want, got)
		}
	}
}
