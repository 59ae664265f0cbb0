package rollout_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/command/why"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/rollout"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

// story is a cluster at one moment, with what watch and why must say of one release in it.
type story struct {
	name   string
	states []rt.State
	// target is what is asked for, by default the first release.
	target, revision string
	// want is the outcome, or else the phase in which the watch times out.
	want, sentence string
}

func states(s ...rt.State) []rt.State { return s }

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			cluster := rt.Of(t, s.states...)
			targets, err := watch.ParseTargets([]string{cmp.Or(s.target, cluster[0].Ref().Name)}, rt.Namespace)
			must(t, err)
			report, err := watch.Watch(t.Context(), cluster, watch.Goal{Question: rollout.Question{Targets: targets, Commit: s.revision}}, func(rollout.Report) {})
			must(t, err)
			status := report.Releases[0]
			got := string(status.Outcome)
			if status.Outcome == rollout.TimedOut {
				got = string(status.Phase)
			}
			if sentence := status.Sentence(); got != s.want || sentence != s.sentence {
				t.Errorf("watch:\n got %s: %s\nwant %s: %s", got, sentence, s.want, s.sentence)
			}
			if s.target != "" || s.revision != "" {
				return
			}
			answer, err := why.Ask(cluster, targets[0].ID, nil)
			must(t, err)
			var text strings.Builder
			must(t, answer.WriteText(&text))
			if !strings.HasPrefix(text.String(), s.sentence+"\n") || strings.Contains(text.String(), "dep.") {
				t.Errorf("why:\n got %swant %s", &text, s.sentence)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func db() rt.Release { return rt.Installed("db", "1.4.0") }

func upgrade() rt.Release { return db().Ask("2.0.0").Start() }

const (
	oneRetry     = "upgrade: {remediation: {retries: 1}}"
	postRenderer = `postRenderers: [{kustomize: {patches: [{target: {kind: Service}, patch: '[{"op": "remove", "path": "/spec/x"}]'}]}}]`
)

func rolledBack() rt.Release {
	return upgrade().With(oneRetry).Fail("timeout").RollBack().Start().Fail("timeout").RollBack().GiveUp()
}

func TestOneRelease(t *testing.T) {
	tell(t, []story{
		{name: "new", states: states(rt.Created("db", "1.4.0")),
			want: "pending", sentence: "db waits for helm-controller to see its latest change"},
		{name: "installing", states: states(rt.Created("db", "1.4.0").Start()),
			want: "installing", sentence: "db is being installed at 1.4.0"},
		{name: "installed", states: states(db()),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "installed with post-renderers", states: states(db().With(postRenderer)),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "Ready from the generation before", states: states(db().Edit("values: {replicas: 2}")),
			want: "pending", sentence: "db waits for helm-controller to see its latest change"},
		{name: "failed in the generation before", states: states(rolledBack().Ask("2.0.1")),
			want: "pending", sentence: "db waits for helm-controller to see its latest change"},
		{name: "failed, and asked to try again", states: states(rolledBack().Annotate("reconcile.fluxcd.io/requestedAt", "now")),
			want: "pending", sentence: "db waits for helm-controller to finish the run that was requested"},
		{name: "checked for changes", states: states(db().Reconcile("Fulfilling prerequisites")),
			want: "verifying", sentence: "db runs 1.4.0, and helm-controller is checking it for changes"},
		{name: "upgrading", states: states(upgrade()),
			want: "upgrading", sentence: "db is being upgraded to 2.0.0"},
		{name: "testing", states: states(upgrade().Succeed().Reconcile("Running 'test' action with timeout of 5m0s")),
			want: "testing", sentence: "db is running its Helm tests"},
		{name: "upgraded", states: states(upgrade().Succeed()),
			want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "values not found", states: states(db().Obstruct("ValuesError", `secret "db" not found`)),
			want: "retrying", sentence: `db cannot read its values, and Flux keeps trying: secret "db" not found`},
		{name: "suspended", states: states(db().Edit("suspend: true").Observe()),
			want: "suspended", sentence: "db is suspended at 1.4.0"},
		{name: "suspended, then edited, and still Ready", states: states(db().Edit("suspend: true").Ask("2.0.0").Observe()),
			want: "suspended", sentence: "db is suspended at 1.4.0, so its move to 2.0.0 has not begun"},
	})
}

// helm-controller writes the conditions first, and the rest of the status with a second request.
func TestHalfWrittenStatus(t *testing.T) {
	started := upgrade()
	started.Status.LastAttemptedRevision = "1.4.0"
	failed := upgrade().FailToRender("nil pointer")
	failed.Status.LastAttemptedReleaseAction = "install"
	tell(t, []story{
		{name: "after the first upgrade has failed", states: states(failed),
			want: "retrying", sentence: "db runs 1.4.0 because its upgrade to 2.0.0 failed (Flux retries without limit): Helm upgrade failed: nil pointer"},
		{name: "at the start of an upgrade", states: states(started), want: "upgrading", sentence: "db is being upgraded"},
		{name: "at the end of one within a range", states: states(rt.Created("db", "1.x").StartAt("1.4.0").Succeed().StartAt("1.5.0").ClaimSuccess()),
			want: "pending", sentence: "db waits for helm-controller to finish with its latest change"},
	})
}

func TestFailures(t *testing.T) {
	const failed = "db runs 1.4.0 because its upgrade to 2.0.0 failed"
	tell(t, []story{
		{name: "install failed", states: states(rt.Created("db", "1.4.0").Start().Fail("timeout").GiveUp()),
			want: "failed", sentence: "db is not running because its install of 1.4.0 failed: Helm install failed: timeout"},
		{name: "install failed and uninstalled", states: states(rt.Created("db", "1.4.0").Start().Fail("timeout").Uninstall().GiveUp()),
			want: "failed", sentence: "db is not running because its install of 1.4.0 failed and was uninstalled: Helm install failed: timeout"},
		{name: "upgrade failed, and Flux has yet to decide", states: states(upgrade().Fail("timeout")),
			want: "retrying", sentence: failed + " (Flux has not finished with it): Helm upgrade failed: timeout"},
		{name: "upgrade failed and stalled", states: states(upgrade().Fail("timeout").GiveUp()),
			want: "failed", sentence: failed + ": Helm upgrade failed: timeout"},
		{name: "RetryOnFailure never gives up", states: states(upgrade().With("upgrade: {strategy: {name: RetryOnFailure}}").Fail("timeout").RetryLater()),
			want: "retrying", sentence: failed + " (Flux retries every 5m0s, without limit): Helm upgrade failed: timeout"},
		{name: "nor when it is the controller's default", states: states(upgrade().Fail("timeout").RetryLater()),
			want: "retrying", sentence: failed + " (Flux retries every 5m0s, without limit): Helm upgrade failed: timeout"},
		{name: "nor do negative retries", states: states(upgrade().With("upgrade: {remediation: {retries: -1}}").Fail("timeout")),
			want: "retrying", sentence: failed + " (Flux retries without limit): Helm upgrade failed: timeout"},
		{name: "a template that does not render", states: states(upgrade().FailToRender("nil pointer")),
			want: "retrying", sentence: failed + " (Flux retries without limit): Helm upgrade failed: nil pointer"},
		{name: "a post-renderer that fails an upgrade", states: states(upgrade().With(postRenderer).FailToRender("no /spec/x")),
			want: "retrying", sentence: failed + " (Flux retries without limit): Helm upgrade failed: no /spec/x"},
		{name: "a post-renderer that fails alone, and leaves Ready", states: states(db().Edit(postRenderer).Start().FailToRender("no /spec/x").ClaimSuccess()),
			want: "failed", sentence: "db runs 1.4.0 without the post-renderers of its spec: the last upgrade failed and made no Helm revision, although Flux reports success"},
		{name: "a post-renderer that works at the second try", states: states(db().Edit(postRenderer).Start().FailToRender("conflict").Start().Succeed()),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "rolling back", states: states(upgrade().With(oneRetry).Fail("timeout").Reconcile("Running 'rollback' action with timeout of 5m0s")),
			want: "rolling-back", sentence: "db is being rolled back, since its upgrade to 2.0.0 failed"},
		{name: "rolled back with a retry left", states: states(upgrade().With(oneRetry).Fail("timeout").RollBack()),
			want: "retrying", sentence: "db runs 1.4.0 because its upgrade to 2.0.0 was rolled back (attempt 1 of 2, so Flux will retry): Helm upgrade failed: timeout"},
		{name: "rolled back for good", states: states(rolledBack()),
			want: "rolled-back", sentence: "db runs 1.4.0 because its upgrade to 2.0.0 was rolled back: Helm upgrade failed: timeout"},
		{name: "tests failed", states: states(upgrade().Succeed().FailTests("pod smoke failed").GiveUp()),
			want: "failed", sentence: "db runs 2.0.0, but its latest upgrade failed its tests: pod smoke failed"},
	})
}

// Once a release has been upgraded, only the webhook's stamp tells that an attempt made no revision.
func TestStampedPostRenderers(t *testing.T) {
	stamped := func(r rt.Release) rt.Release {
		o, err := flux.Decode(rt.JSON(t, r, rt.Namespace), rt.Namespace)
		must(t, err)
		r.Status.ObservedPostRenderersDigest = o.PostRendering.Digest
		return r.Annotate(flux.DigestAnnotation, o.PostRendering.Digest).Annotate(flux.AfterAnnotation, "apps/db.v2@2001-09-09T01:46:40Z")
	}
	patched := func() rt.Release { return stamped(upgrade().Succeed().Edit(postRenderer)).Start() }
	tell(t, []story{
		{name: "applied", states: states(patched().Succeed()), want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "not applied", states: states(patched().FailToRender("no /spec/x").ClaimSuccess()),
			want: "failed", sentence: "db runs 2.0.0 without the post-renderers of its spec: Flux reports Ready, but Helm has made no revision since they changed"},
	})
}

func TestDependencies(t *testing.T) {
	web := func(needs ...string) rt.Release {
		first, _, _ := strings.Cut(needs[0], " ")
		return rt.Installed("web", "1.0.0").Ask("2.0.0").Needs(needs...).Hold(first)
	}
	api := func(need string) rt.Release { return rt.Created("api", "1.0.0").Needs(need).Hold("db") }
	labelled := func(r rt.Release, value string) rt.Release {
		r.Labels = map[string]string{"x": value}
		return r
	}
	const expression = "dep.metadata.labels.x == 'b'"
	withExpression := func() rt.Release {
		return rt.Created("web", "1.0.0").With(`dependsOn: [{name: db, readyExpr: "` + expression + `"}]`)
	}
	const uncompiled = "terminal error: failed to parse the CEL expression 'dep.x.nope()': ERROR: <input>:1:11: undeclared reference to 'nope' (in container '')\n | dep.x.nope()\n | ...^"
	tell(t, []story{
		{name: "installed behind an open gate", states: states(rt.Installed("web", "1.0.0").Needs("db >=1.0.0"), db()),
			want: "rolled-out", sentence: "web is ready and runs 1.0.0"},
		{name: "a chain to a rollback", states: states(web("api"), api("db >=2.0.0"), rolledBack()),
			want: "blocked", sentence: "web waits for api, which needs db >=2.0.0; db runs 1.4.0 because its upgrade to 2.0.0 was rolled back: Helm upgrade failed: timeout"},
		{name: "a dependency on its way", states: states(web("db >=2.0.0"), upgrade()),
			want: "waiting", sentence: "web needs db >=2.0.0; db is being upgraded to 2.0.0"},
		{name: "a gate whose dependency may yet be bumped", states: states(web("db >=2.0.0"), db()),
			want: "waiting", sentence: "web needs db >=2.0.0; db runs 1.4.0 and is not being upgraded"},
		{name: "Flux has not looked again", states: states(web("db >=2.0.0"), upgrade().Succeed()),
			want: "pending", sentence: "web waits for Flux to notice that its dependencies are ready"},
		{name: "the cause that is for good comes first", states: states(web("api", "db"), rt.Created("api", "1.0.0").Start(), upgrade().Fail("timeout").GiveUp()),
			want: "blocked", sentence: "web waits for db; db runs 1.4.0 because its upgrade to 2.0.0 failed: Helm upgrade failed: timeout"},
		{name: "suspended out of range", states: states(web("db >=2.0.0"), db().Edit("suspend: true").Observe()),
			want: "blocked", sentence: "web needs db >=2.0.0; db is suspended at 1.4.0"},
		{name: "suspended but Ready does not hold", states: states(web("db"), db().Edit("suspend: true").Observe()),
			want: "pending", sentence: "web waits for Flux to notice that its dependencies are ready"},
		{name: "a range without its gate does not hold", states: states(web("db").Annotate("helmlatch.io/depends-on", "[{name: db, version: '>=9'}]"), upgrade()),
			want: "waiting", sentence: "web waits for db; db is being upgraded to 2.0.0"},
		{name: "missing", states: states(web("postgress"), rt.Installed("postgres", "1.0.0")),
			want: "waiting", sentence: "web waits for postgress, which does not exist (did you mean apps/postgres?)"},
		{name: "a cycle", states: states(web("api"), api("db"), db().Needs("api").Hold("api")),
			want: "blocked", sentence: "web waits for api, which waits for db, which waits for api; api is in a dependency cycle: apps/api -> apps/db -> apps/api"},
		{name: "a readyExpr that is false", states: states(withExpression().Hold("db"), labelled(db(), "a")),
			want: "waiting", sentence: "web waits for db; db is ready, but does not meet the readyExpr that web has for it"},
		{name: "a readyExpr that passes, although the dependency has failed", states: states(withExpression().Hold("db"), labelled(rolledBack(), "b")),
			want: "pending", sentence: "web waits for Flux to notice that its dependencies are ready"},
		{name: "a readyExpr that is too complex to compile, though it starts as a gate", want: "pending", sentence: "web waits for Flux to notice that its dependencies are ready",
			states: states(rt.Created("web", "1.0.0").With(`dependsOn: [{name: db, readyExpr: "// helmlatch: needs shop/db 1.x\noptional.of(1)`+strings.Repeat(".optMap(x,x)", 30)+`.hasValue()"}]`).Hold("db"), db())},
		{name: "a readyExpr that raises an error",
			states: states(withExpression().Obstruct("DependencyNotReady", "failed to evaluate the CEL expression '"+expression+"': no such key: labels"), db()),
			want:   "waiting", sentence: "web waits for db; db is ready, but does not meet the readyExpr that web has for it: no such key: labels"},
		{name: "a readyExpr that does not compile", states: states(withExpression().Obstruct("InvalidCELExpression", uncompiled).Stall("InvalidCELExpression", uncompiled)),
			want: "failed", sentence: "web has a readyExpr or a health check expression that Flux cannot compile: undeclared reference to 'nope'"},
	})
}
