package display_test

import (
	"os"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/command/watch/display"
	"github.com/helmlatch/helmlatch/internal/command/why"
	"github.com/helmlatch/helmlatch/internal/rollout"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	target := func(name string) rollout.Target {
		return rollout.Target{ID: graph.ID{Namespace: rt.Namespace, Name: name}}
	}
	var table, result, answer strings.Builder

	db := rt.Installed("db", "1.4.0").Ask("2.0.0").Start()
	cluster := rt.Of(t, db, rt.Deployed("db", "postgres:16.4").Pods(2, 1, 2), rt.Installed("web", "1.0.0").Ask("2.0.0").Needs("db >=2.0.0").Hold("db"))
	_, err := watch.Watch(t.Context(), cluster, watch.Goal{Question: rollout.Question{Targets: []rollout.Target{target("db"), target("web")}}}, func(r rollout.Report) { must(display.WriteText(&table, r)) })
	must(err)

	cluster = rt.Of(t, db.Fail("timeout").RollBack().GiveUp(),
		rt.Created("api", "1.0.0").Needs("db >=2.0.0").Hold("db"), rt.Created("web", "1.0.0").Needs("api").Hold("api"))
	report, err := watch.Watch(t.Context(), cluster, watch.Goal{Question: rollout.Question{Targets: []rollout.Target{target("db")}}}, func(rollout.Report) {})
	must(err)
	must(display.WriteJSON(&result, report))
	asked, err := why.Ask(cluster, target("web").ID, nil)
	must(err)
	must(asked.WriteText(&answer))

	manual, err := os.ReadFile("../../../../docs/watch.md")
	must(err)
	for _, output := range []string{table.String(), result.String(), answer.String()} {
		if !strings.Contains(string(manual), "\n"+output+"```") {
			t.Errorf("docs/watch.md lacks:\n%s", output)
		}
	}
}
