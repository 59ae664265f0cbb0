package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func paths(cycles []graph.Cycle) []string {
	var all []string
	for _, c := range cycles {
		all = append(all, graphtest.Names(c.Path))
	}
	return all
}

func TestCycles(t *testing.T) {
	for text, want := range map[string]string{
		"web->api api->db db":           "",
		"web->absent":                   "",
		"web->web":                      "web",
		"web->api api->db db->web":      "api db web",
		"a->b b->a c->d d->c e->a":      "a b, c d",
		"a->b b->a b->c c->a a->a a->b": "a, a b, a b c",
	} {
		if got := strings.Join(paths(graphtest.Graph(t, text).Cycles()), ", "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// bruteForceCycles tries every path from each release through higher ones.
func bruteForceCycles(g *graph.Graph) []string {
	var found []string
	var extend func(path []graph.ID)
	extend = func(path []graph.ID) {
		for _, next := range g.Release(path[len(path)-1]).Needs() {
			if next == path[0] {
				found = append(found, graphtest.Names(path))
			} else if g.Release(next) != nil && next.Compare(path[0]) > 0 && !slices.Contains(path, next) {
				extend(append(slices.Clone(path), next))
			}
		}
	}
	for _, r := range g.Releases() {
		extend([]graph.ID{r.ID})
	}
	return found
}

func randomGraph(random *rand.Rand) string {
	size := 1 + random.IntN(7)
	var words []string
	for range 1 + random.IntN(size*4) {
		words = append(words, fmt.Sprintf("r%d->r%d", random.IntN(size), random.IntN(size)))
	}
	return strings.Join(words, " ")
}

func TestCyclesAgreeWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sampled := 0
	for range 3000 {
		text := randomGraph(random)
		g := graphtest.Graph(t, text)
		cycles, want := g.Cycles(), bruteForceCycles(g)
		if !slices.ContainsFunc(cycles, func(c graph.Cycle) bool { return c.Knot > 0 }) {
			if !slices.Equal(paths(cycles), want) {
				t.Fatalf("%s: got %q, want %q", text, paths(cycles), want)
			}
			continue
		}
		sampled++
		for _, path := range paths(cycles) {
			if !slices.Contains(want, path) {
				t.Fatalf("%s: %q is no cycle", text, path)
			}
		}
	}
	if sampled == 0 {
		t.Error("no graph was tangled enough to be sampled")
	}
}

func TestCyclesOfLargeGraphsStayFew(t *testing.T) {
	var dense, ring strings.Builder
	for i := range 100 {
		for j := range 100 {
			if i != j {
				fmt.Fprintf(&dense, "r%d->r%d ", i, j)
			}
		}
	}
	if cycles := graphtest.Graph(t, dense.String()).Cycles(); len(cycles) != 20 || cycles[0].Knot != 100 {
		t.Errorf("dense: got %d cycles, the first %v", len(cycles), cycles[0])
	}
	for i := range 10000 {
		fmt.Fprintf(&ring, "r%d->r%d ", i, (i+1)%10000)
	}
	if cycles := graphtest.Graph(t, ring.String()).Cycles(); len(cycles) != 1 || len(cycles[0].Path) != 10000 || cycles[0].Knot != 0 {
		t.Errorf("ring: got %d cycles", len(cycles))
	}
}

func TestWalks(t *testing.T) {
	g, id := graphtest.Graph(t, "web->api web->cache api->db cache->db db->absent other"), graphtest.ID
	none, _ := g.CycleThrough(id("web"), id("api"))
	closed, _ := graphtest.Graph(t, "web->api web->cache api->db cache->db db->absent db->web").CycleThrough(id("db"), id("web"))
	for want, got := range map[string][]graph.ID{
		"absent db":     g.Upstream(id("api")),
		"api cache web": g.Downstream(id("db")),
		"api db web":    closed.Path,
		"":              none.Path,
	} {
		if graphtest.Names(got) != want {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func describe(g *graph.Graph) string {
	var out strings.Builder
	for _, r := range g.Releases() {
		fmt.Fprintln(&out, r.ID, r.Needs())
	}
	for i := range 7 {
		for _, r := range g.Dependents(graphtest.ID(fmt.Sprint("r", i))) {
			fmt.Fprintln(&out, i, r.ID)
		}
	}
	return out.String()
}

func TestAForkActsAsACopy(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		base := graphtest.Graph(t, randomGraph(random))
		before, fork, copied := describe(base), base.Fork(), graph.New(base.Objects()...)
		for range 2 {
			for _, r := range graphtest.Graph(t, randomGraph(random)).Releases() {
				if random.IntN(3) == 0 {
					fork.Remove(r.Ref())
					copied.Remove(r.Ref())
				} else {
					fork.Put(r)
					copied.Put(r)
				}
			}
		}
		want := describe(graph.New(copied.Objects()...))
		if describe(fork) != want || describe(copied) != want || describe(base) != before {
			t.Fatalf("fork:\n%s\ncopy:\n%s\nwant:\n%s", describe(fork), describe(copied), want)
		}
	}
}

func TestVersionComesFromTheSource(t *testing.T) {
	source := &graph.Source{Node: graph.Node{ID: graphtest.ID("chart")}, Kind: graph.KindOCIRepository, Version: graph.DeclareTag("2.0.0")}
	ref := source.Ref()
	db := &graph.Release{Node: graph.Node{ID: graphtest.ID("db")}, ChartRef: &ref}
	g := graph.New(db, source)
	if got := g.Version(db).String(); got != "2.0.0" || len(g.Users(ref)) != 1 {
		t.Errorf("got version %q and users %v", got, g.Users(ref))
	}
	g.Remove(ref)
	if got := g.Version(db).Reason(); got != "its OCIRepository apps/chart was not found" {
		t.Errorf("got %q", got)
	}
}
