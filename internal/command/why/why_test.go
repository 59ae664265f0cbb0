package why_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/command/why"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

// The sentence for each state of a release is tested with the judgement, in package rollout.

func ask(t *testing.T, states ...rt.State) why.Answer {
	t.Helper()
	answer, err := why.Ask(rt.Of(t, states...), graph.ID{Namespace: rt.Namespace, Name: "web"}, nil)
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
			"web is ready and runs 1.0.0\n  fix: flux resume kustomization front -n apps\n  note: changes in Git do not reach it, because Kustomization apps/front is suspended\n",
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

func TestEachCauseHasAFix(t *testing.T) {
	const denial = `HelmRelease/apps/web dry-run failed (Forbidden): admission webhook "releases.validate.helmlatch.io" denied the request: a cycle`
	nested := func(r rt.Release) rt.Release {
		r.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": rt.Namespace}
		return r
	}
	deleted := rt.Installed("web", "1.0.0").Obstruct("UninstallFailed", "Helm uninstall failed: no matches for kind Kiln")
	deleted.DeletionTimestamp = new(metav1.Now())
	for name, c := range map[string]struct {
		states        []rt.State
		sentence, fix string
	}{
		"a failed render": {[]rt.State{rt.Created("web", "1.0.0").Start().FailToRender("nil pointer")}, "Helm install failed: nil pointer", "correct its chart"},
		"a stuck uninstall": {[]rt.State{deleted},
			"web is being deleted, but Helm fails and Flux keeps trying: Helm uninstall failed: no matches for kind Kiln", "remove the cause"},
		"a release that was refused": {[]rt.State{rt.Applied("other", "abc").With("suspend: true"), rt.Applied("front", "abc").Fail("def", "ReconciliationFailed", denial)},
			"web does not exist, and is to come from Kustomization apps/front, which is refused by a webhook: " + denial, "correct in Git"},
		"a bystander of a cycle": {
			[]rt.State{rt.Installed("web", "1.0.0").AppliedBy("front"), rt.Applied("front", "abc"), rt.Applied("a", "abc").Hold("b"), rt.Applied("b", "abc").Hold("a"), rt.Cloned("fleet", "def")},
			"Kustomization apps/front sees new commits only every 1h0m0s, since Kustomizations of its source form a cycle: apps/a -> apps/b -> apps/a",
			"remove one dependency of the cycle, and then run: flux reconcile kustomization front -n apps"},
		"a nested release": {[]rt.State{rt.Created("web", "1.0.0").Start(), nested(rt.Created("db", "1.0.0").With("suspend: true"))},
			"web is being installed at 1.0.0, and waits for its nested release db; db is suspended", "flux resume helmrelease db"},
		"a nested release that depends on its parent": {[]rt.State{rt.Created("web", "1.0.0").Start(), nested(rt.Created("db", "1.0.0").Needs("web").Hold("web"))},
			"db depends on web in turn", "remove that dependency"},
		"a dependency that has left the range": {[]rt.State{rt.Installed("web", "1.0.0").Needs("db ^1"), rt.Installed("db", "2.0.0")},
			"web needs db ^1; db runs 2.0.0 and is not being upgraded", "change the version of apps/db, or the range"},
	} {
		var got strings.Builder
		if err := ask(t, c.states...).WriteText(&got); err != nil || !strings.Contains(got.String(), c.sentence) || !strings.Contains(got.String(), "fix: "+c.fix) {
			t.Errorf("%s: got %s%v", name, &got, err)
		}
	}
}

// tenant may not read db.
type tenant struct{ rt.Snapshot }

func (r tenant) Get(ref graph.Ref) (live.Object, error) {
	if ref.Name == "db" {
		return nil, mirror.ErrUnreadable
	}
	return r.Snapshot.Get(ref)
}

func TestATenantIsToldTheVersionThatItsGateFound(t *testing.T) {
	web := rt.Created("web", "1.0.0").Needs("db >=2.0.0").Obstruct("DependencyNotReady",
		"failed to evaluate the CEL expression 'dep[`needs apps/db >=2.0.0, found version ` + v]': no such key: needs apps/db >=2.0.0, found version 1.4.0")
	answer, err := why.Ask(tenant{rt.Of(t, web)}, graph.ID{Namespace: rt.Namespace, Name: "web"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := answer.Sentence(); !strings.HasPrefix(got, "web needs db >=2.0.0; db ran 1.4.0 when Flux last looked") {
		t.Error(got)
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
