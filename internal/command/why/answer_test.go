package why_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/why"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

// The sentence for each state of a release is tested with the judgement, in package rollout.

func ask(t *testing.T, states ...rt.State) why.Answer {
	t.Helper()
	answer, err := why.Ask(rt.Of(t, states...), graph.ID{Namespace: rt.Namespace, Name: "web"})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestText(t *testing.T) {
	for name, c := range map[string]struct {
		states []rt.State
		want   string
	}{
		"several causes, each shown once": {
			[]rt.State{
				rt.Created("web", "1.0.0").Needs("api", "cache", "db").Hold("api"),
				rt.Created("api", "1.0.0").Needs("db").Hold("db"),
				rt.Created("cache", "7.0.0").Start(),
				rt.Created("db", "1.0.0").With("suspend: true"),
			}, `web waits for api, which waits for db; db is suspended and was never installed

web
├── waits for api
│   └── waits for db, which is suspended and was never installed
├── waits for cache, which is being installed at 7.0.0
└── waits for db (see above)

  fix: flux resume helmrelease db -n apps
`,
		},
		"ready, but cut off from Git": {
			[]rt.State{rt.Installed("web", "1.0.0").AppliedBy("front"), rt.Applied("front", "abc").With("suspend: true")},
			"web is ready and runs 1.0.0\n  note: changes in Git do not reach it, because Kustomization apps/front is suspended\n",
		},
		"a message cannot act on the terminal": {
			[]rt.State{rt.Created("web", "1.0.0").Obstruct("ValuesError", "a\n\x1b[2Jb")},
			"web cannot read its values, and Flux keeps trying: a \\x1b[2Jb\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			if err := ask(t, c.states...).WriteText(&got); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, got.String()); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestJSON(t *testing.T) {
	var got strings.Builder
	if err := ask(t, rt.Created("web", "1.0.0").Needs("web").Hold("web")).WriteJSON(&got); err != nil {
		t.Fatal(err)
	}
	const step = `{ "kind": "HelmRelease", "id": "apps/web", "phase": "blocked" }`
	want := `{ "id": "apps/web", "outcome": "blocked", "message": "web waits for web; web is in a dependency cycle: apps/web -> apps/web", ` +
		`"fix": "remove one dependency of the cycle", "chain": [ ` + step + ", " + step + " ] }"
	if diff := cmp.Diff(want, strings.Join(strings.Fields(got.String()), " ")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
