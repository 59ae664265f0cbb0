//go:build flux

package flux_test

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// commitPatch returns once helm-controller has done all that it will about the patch.
func (r repo) commitPatch(patch string, spec ...string) *helmv2.HelmRelease {
	r.T.Helper()
	r.commit(fixture.Release{Name: "app", Patch: patch, Spec: spec})
	return r.awaitRest()
}

func (r repo) awaitRest() *helmv2.HelmRelease {
	r.T.Helper()
	return r.await("app", "at rest", func(release *helmv2.HelmRelease) bool {
		conditions := release.Status.Conditions
		return release.Status.ObservedGeneration == release.Generation &&
			release.Status.ObservedPostRenderersDigest == release.Annotations[fixture.DigestAnnotation] &&
			(apimeta.IsStatusConditionTrue(conditions, meta.ReadyCondition) || apimeta.IsStatusConditionTrue(conditions, meta.StalledCondition))
	})
}

func (r repo) wantPatched(want string) {
	r.T.Helper()
	if got := r.installed("app")["patched"]; got != want {
		r.T.Fatalf("the ConfigMap is patched with %q, want %q", got, want)
	}
}

func TestBrokenPatchIsNotApplied(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commitPatch(fixture.AddData("one"))
	r.WantDrift("app", "in-sync")

	release := r.commitPatch(fixture.AddData("two") + "- op: remove\n  path: /absent\n")
	t.Logf("after the broken patch, Flux reports %v", apimeta.FindStatusCondition(release.Status.Conditions, meta.ReadyCondition))
	r.wantPatched("one")
	r.wantRevisions("app", 1)
	r.WantDrift("app", "not-applied")
	fixture.WantText(t, r.CLI(1, "why", "app").Stdout, "/absent", "fix: correct the patch")

	r.commitPatch(fixture.AddData("three"))
	r.wantPatched("three")
	r.WantDrift("app", "in-sync")
}

func TestGoodPatchIsPendingAndThenInSync(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commitPatch(fixture.AddData("one"))

	r.commit(fixture.Release{Name: "app", Patch: fixture.AddData("two"), Suspend: true})
	r.reconcile("app")
	r.wantPatched("one")
	r.WantDrift("app", "pending")

	r.commitPatch(fixture.AddData("two"))
	r.wantPatched("two")
	r.WantDrift("app", "in-sync")

	r.commitPatch("")
	r.wantPatched("")
	r.WantDrift("app", "in-sync")
}

func TestChangeUndoneWhileSuspendedIsInSync(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commitPatch(fixture.AddData("one"))

	r.commit(fixture.Release{Name: "app", Patch: fixture.AddData("two"), Suspend: true})
	r.commit(fixture.Release{Name: "app", Patch: fixture.AddData("one"), Suspend: true})
	r.commitPatch(fixture.AddData("one"))
	r.wantRevisions("app", 1)
	r.WantDrift("app", "in-sync")
}

func TestPatchThatMatchesNothingHasNoEffect(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commit(fixture.Release{Name: "app", Spec: []string{
		`postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap, name: ap}, patch: "- {op: add, path: /data/patched, value: one}"}]}}]`,
	}})
	fixture.WantText(t, r.CLI(1, "watch", "app").Stdout, "but a post-renderer does nothing")
	r.wantPatched("")
	r.WantDrift("app", "no-effect")
}

func TestEditDuringAnUpgrade(t *testing.T) {
	flux.WithHelmlatch(t)
	for _, c := range []struct{ patch, live, state string }{
		{fixture.AddData("two"), "two", "in-sync"},
		{fixture.AddData("two") + "- op: remove\n  path: /absent\n", "one", "not-applied"},
	} {
		t.Run(c.state, func(t *testing.T) {
			r := newRepo(t)
			app := fixture.Release{Name: "app", Patch: fixture.AddData("one"), Spec: []string{withWorkload}}
			r.commit(app)
			r.awaitWorkload("app", "1.0.0")()
			r.awaitReady("app", "1.0.0")

			app.Version = "2.0.0"
			r.commit(app)
			finish := r.awaitWorkload("app", "2.0.0")
			app.Patch = c.patch
			r.commit(app)
			finish()
			r.awaitRest()
			r.wantPatched(c.live)
			r.WantDrift("app", c.state)
		})
	}
}

func TestManualEditIsOverridden(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commitPatch(fixture.AddData("one"))
	testenv.Must(t, flux.Kubectl(t.Context(), "", "patch", "configmap", "app", "-n", r.Name, "-p", `{"data":{"patched":"by hand"}}`).Err())
	r.wantPatched("by hand")
	r.WantDrift("app", "overridden")
	fixture.WantText(t, r.CLI(0, "watch", "app").Stdout, "a live object has lost a patch")
}

func TestPatchThatIsRolledBackIsNotApplied(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commitPatch(fixture.AddData("one"))

	// It renders, and the API server refuses the result. Flux takes the rollback for a success.
	r.commitPatch("- {op: add, path: /data/not a key, value: x}", "upgrade: {remediation: {retries: 1}}")
	r.wantRevisions("app", 3)
	r.wantPatched("one")
	r.WantDrift("app", "not-applied")
}
