package waits_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
	"github.com/helmlatch/helmlatch/internal/waits"
)

func wavesText(waves [][]graph.ID) string {
	var words []string
	for _, wave := range waves {
		words = append(words, graphtest.Names(wave))
	}
	return strings.Join(words, " | ")
}

// afterText writes each as release(via).
func afterText(after []waits.After, _ bool) string {
	var words []string
	for _, a := range after {
		var via []string
		for _, ref := range a.Via {
			via = append(via, ref.Name)
		}
		words = append(words, fmt.Sprintf("%s(%s)", a.Name, strings.Join(via, " ")))
	}
	return strings.Join(words, " ")
}

func TestAfterAndWaves(t *testing.T) {
	for name, c := range map[string]struct{ releases, kustomizations, after, waves string }{
		"waited for":       {"db web", "Infra=db;wait Apps=web;after=Infra", "db(Apps Infra)", "db | web"},
		"not waited for":   {"db web", "Infra=db Apps=web;after=Infra", "", "db web"},
		"a health check":   {"db log web", "Infra=db,log;checks=db Apps=web;after=Infra", "db(Apps Infra)", "db log | web"},
		"a chain":          {"crd db web", "Base=crd;wait Infra=db;wait;after=Base Apps=web;after=Infra", "crd(Apps Infra Base) db(Apps Infra)", "crd | db | web"},
		"an ancestor":      {"db web", "Infra=db;wait Apps=Web;after=Infra Web=web", "db(Web Apps Infra)", "db | web"},
		"a child waits":    {"db web", "Infra=Db;wait Db=db;wait Apps=web;after=Infra", "db(Apps Infra Db)", "db | web"},
		"one applier free": {"db web", "Infra=db;wait Apps=web;after=Infra Early=web", "", "db web"},
		"both are held":    {"db web", "Infra=db;wait Apps=web;after=Infra More=web;after=Infra", "db(Apps Infra)", "db | web"},
		"with dependsOn":   {"crd db->crd web", "Infra=db;wait Apps=web;after=Infra", "db(Apps Infra)", "crd | db | web"},
		"variables":        {"db web", "Infra=db;wait Vars=Secret:s;after=Infra Apps=web;vars=Secret:s", "db(Apps Vars Infra)", "db | web"},
		"steps":            {"crd db web", "Set=crd|db|web;set", "crd(Set) db(Set)", "crd | db | web"},
		"suspended":        {"db web", "Infra=db;wait Apps=web;after=Infra;suspend", "db(Apps Infra)", "db | web"},
		"a deadlock":       {"db->web web z", "Infra=db;wait Apps=web;after=Infra Last=z;after=Infra", "db(Apps Infra)", "db web | z"},
		"absent":           {"web", "Infra=db;wait Apps=web;after=Infra,None", "", "web"},
	} {
		w := waits.New(graphtest.Repository(t, c.releases, c.kustomizations))
		if after, waves := afterText(w.After(graphtest.ID("web"), 10)), wavesText(w.Waves()); after != c.after || waves != c.waves {
			t.Errorf("%s: got %q and %q, want %q and %q", name, after, waves, c.after, c.waves)
		}
	}
}

func TestALongChainGivesItsNearestReleases(t *testing.T) {
	var releases, kustomizations strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&releases, "r%d ", i)
		fmt.Fprintf(&kustomizations, "K%d=r%d;wait;after=K%d ", i, i, i+1)
	}
	w := waits.New(graphtest.Repository(t, releases.String(), kustomizations.String()))
	if after, more := w.After(graphtest.ID("r0"), 2); afterText(after, more) != "r1(K0 K1) r2(K0 K1 K2)" || !more {
		t.Errorf("got %v, %v", after, more)
	}
	if after, more := w.DirectlyAfter(graphtest.ID("r0"), 2); afterText(after, more) != "r1(K0 K1)" || more {
		t.Errorf("directly: got %v, %v", after, more)
	}
	if all, some := len(w.Waves()), wavesText(w.Waves(graphtest.ID("r3"), graphtest.ID("r900"))); all != 2000 || some != "r900 | r3" {
		t.Errorf("got %d waves, and %q", all, some)
	}
}

func TestWavesOfReleasesAlone(t *testing.T) {
	for text, want := range map[string]string{
		"web->api web->db api->db db cache": "cache db | api | web",
		"web->absent self->self":            "self web",
		"top->a a->b b->a b->base base":     "base | a b | top",
	} {
		if got := wavesText(waits.New(graphtest.Graph(t, text)).Waves()); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWavesKeepEveryOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var releases, kustomizations string
		for i := range 6 {
			if releases += fmt.Sprintf(" r%d", i); random.IntN(2) == 0 {
				releases += fmt.Sprintf("->r%d", random.IntN(7))
			}
			kustomizations += fmt.Sprintf(" K%d=r%d;after=K%d%s", i, random.IntN(6), i+1+random.IntN(3), []string{"", ";wait"}[random.IntN(2)])
		}
		g := graphtest.Repository(t, releases, kustomizations)
		w := waits.New(g)
		if len(w.Loops())+len(g.Cycles()) > 0 {
			continue
		}
		waves := w.Waves()
		waveOf := func(id graph.ID) int {
			return slices.IndexFunc(waves, func(wave []graph.ID) bool { return slices.Contains(wave, id) })
		}
		for _, r := range g.Releases() {
			earlier := r.Needs()
			after, _ := w.After(r.ID, 10)
			for _, a := range after {
				earlier = append(earlier, a.ID)
			}
			if slices.ContainsFunc(earlier, func(id graph.ID) bool { return waveOf(id) >= waveOf(r.ID) }) {
				t.Fatalf("%s with%s: %s follows %v, but the waves are %v", releases, kustomizations, r.ID, earlier, waves)
			}
		}
	}
}

func TestAReleaseAppliesObjects(t *testing.T) {
	g := graphtest.Graph(t, "child->parent")
	g.Put(&graph.Release{Node: graph.Node{ID: graphtest.ID("parent"), Applies: graphtest.Refs("child")}})
	want := "[{[HelmRelease apps/parent has HelmRelease apps/child in its chart, and Helm waits for it HelmRelease apps/child depends on HelmRelease apps/parent] false}]"
	if got := fmt.Sprint(waits.New(g).Loops()); got != want {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(waits.New(g).Appliers(graphtest.Refs("child")[0])); got != "[HelmRelease apps/parent]" {
		t.Errorf("got %s", got)
	}
}
