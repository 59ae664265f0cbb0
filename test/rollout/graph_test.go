package rollout_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestGraphOfALiveCluster(t *testing.T) {
	n := newNamespace(t)
	db := rt.Installed("db", "1.0.0")
	n.put(db, rt.Installed("cache", "7.0.0"))
	n.put(db.Ask("2.0.0").Start().Fail("no such image").RollBack().GiveUp(), rt.Created("web", "1.0.0").Needs("db >=2.0.0").Hold("db"))

	fixture.WantText(t, n.CLI(0, "graph", "--cluster").Stdout, "3 releases", "/cache 7.0.0 rolled-out")
	fixture.WantText(t, n.CLI(0, "graph", "--cluster", "--focus", "web").Stdout,
		"2 releases", "/db 1.0.0 → 2.0.0 rolled-back", "/web 1.0.0 blocked", "web needs db >=2.0.0; db runs 1.0.0 because")
	fixture.WantText(t, n.CLI(0, "graph", "--cluster", "-o", "json").Stdout, `"phase": "rolled-back"`, `"runningVersion": "7.0.0"`)
	fixture.WantText(t, n.CLI(2, "graph", "--cluster", "--focus", "cahce").Stderr, "did you mean "+n.Name+"/cache?")
	fixture.WantText(t, n.CLI(2, "graph", "--cluster", ".").Stderr, "not both")
}

func TestTheManualOfGraphShowsRealOutput(t *testing.T) {
	t.Chdir("../..")
	manual, err := os.ReadFile("docs/graph.md")
	testenv.Must(t, err)
	examples := regexp.MustCompile("(?s)```console\n\\$ helmlatch (.*?)\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(examples) == 0 {
		t.Fatal("docs/graph.md has no example")
	}
	for _, example := range examples {
		result := suite.CLI(t.Context(), strings.Fields(example[1])...)
		testenv.Must(t, result.Err())
		if diff := cmp.Diff(example[2], result.Stdout); diff != "" {
			t.Errorf("helmlatch %s (-manual +got):\n%s", example[1], diff)
		}
	}
}
