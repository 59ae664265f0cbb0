//go:build flux

package flux_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestWatchFollowsALockstepUpgrade(t *testing.T) {
	r := installPair(t, false, "db >=1.0.0")

	w := r.Watch("app", "db", "--revision", r.push(pair(false, "2.0.0", "db >=2.0.0", withWorkload)...))
	finish := r.awaitWorkload("db", "2.0.0")
	w.Await("needs db >=2.0.0; db is being upgraded to 2.0.0")
	w.Await("deployment db 0/1 (0 outdated, 0 ready) app=app")
	finish()
	w.End(0, "app rolled-out 2.0.0", "db rolled-out 2.0.0")
	r.wantRevisions("app", 2)
}

// With wait: true, the Kustomization never reports this commit as its last applied one.
func TestWatchEndsAfterTheLastRollback(t *testing.T) {
	r := installPair(t, false, "db >=1.0.0")
	testenv.Must(t, flux.Admin.Patch(t.Context(), r.kustomization(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"wait":true,"timeout":"30s"}}`))))

	commit := r.push(pair(false, "2.0.0", "db >=2.0.0", withBrokenChart, "upgrade: {remediation: {retries: 1}}")...)
	result := r.Watch("app", "db", "--revision", commit).End(1, "app blocked 1.0.0", "db rolled-back 1.0.0")
	fixture.WantText(t, result, "not a valid key")
	r.wantRevisions("db", 5) // The install, and two attempts with their rollbacks.

	fixture.WantText(t, r.CLI(1, "why", "app").Stdout,
		"app needs db >=2.0.0; db runs 1.0.0 because its upgrade to 2.0.0 was rolled back: ", "not a valid key")

	// The failure is still in the status when the next commit is pushed.
	commit = r.push(pair(false, "1.0.0", "db 1.x")...)
	r.Watch("app", "db", "--revision", commit).End(0, "app rolled-out 1.0.0", "db rolled-out 1.0.0")
}

func TestWatchEndsAtOnceOnWhatNeedsANewCommit(t *testing.T) {
	r := installPair(t, false, "db ^1")
	watch := func(names string, releases ...fixture.Release) *fixture.Watch {
		return r.Watch(append(strings.Fields(names), "--revision", r.push(releases...))...)
	}
	app := fixture.Release{Name: "app", Needs: []string{"db ^1"}}
	fixture.WantText(t, watch("db", app, fixture.Release{Name: "db", Needs: []string{"app"}}).End(1, "db blocked 1.0.0"), "is refused by a webhook", "[cycle]")
	fixture.WantText(t, watch("db", app, fixture.Release{Name: "db", Needs: []string{"gone"}}).End(1, "db blocked 1.0.0"), "gone, which does not exist")
	fixture.WantText(t, watch("db", app, fixture.Release{Name: "db", Version: "2.0.0"}).End(1, "app blocked 1.0.0", "db rolled-out 2.0.0"), "needs db ^1")
}

func TestWatchFollowsAnOCITagBump(t *testing.T) {
	r := installPair(t, true, "db")
	generation := r.Release("db").Generation

	publish := r.withhold("db", "2.0.0")
	r.commit(fixture.Release{Name: "db", OCI: true, Version: "2.0.0"})
	w := r.Watch("db")
	w.Await("has not yet fetched 2.0.0")
	publish()
	w.End(0, "db rolled-out 2.0.0")
	if db := r.Release("db"); db.Generation != generation || deployed(db) != "2.0.0" {
		t.Errorf("db runs %q at generation %d, want 2.0.0 at %d", deployed(db), db.Generation, generation)
	}
}

func TestWatchEndsOnChangesThatNeedNoUpgrade(t *testing.T) {
	r := installPair(t, true, "db")
	watch := func(dbSpec string) *fixture.Watch {
		return r.Watch("db", "--revision", r.push(pair(true, "1.0.0", "db", dbSpec)...))
	}
	watch("maxHistory: 7").End(0, "db rolled-out 1.0.0")
	watch("suspend: true").End(1, "db suspended 1.0.0")
	watch("suspend: false").End(0, "db rolled-out 1.0.0")

	commit, err := flux.sources.push(r.Key(syncName), map[string]string{
		"releases.yaml": fixture.Manifests(r.Name, pair(true, "1.0.0", "db", "suspend: false")...), "README.md": "no object changes",
	})
	testenv.Must(t, err)
	r.Watch("db", "--revision", commit).End(0, "db rolled-out 1.0.0")

	r.request(r.Release("db"))
	r.Watch("db").End(0, "db rolled-out 1.0.0")
	r.wantRevisions("db", 1)
}

func TestWatchFailsAPostRendererThatWasNotApplied(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.Watch("db", "--revision", r.push(fixture.Release{Name: "db", Patch: fixture.AddData("first")})).End(0, "db rolled-out 1.0.0")

	commit := r.push(fixture.Release{Name: "db", Patch: "- op: remove\n  path: /absent\n"})
	fixture.WantText(t, r.Watch("db", "--revision", commit).End(1, "db failed 1.0.0"), "without the post-renderers of its spec")
}

func TestWatchFollowsAnOCITagThatIsNoVersion(t *testing.T) {
	r := newRepo(t)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		r.Watch("db", "--revision", r.push(fixture.Release{Name: "db", OCI: true, Version: namedTag + version})).End(0, "db rolled-out "+version)
	}
}

// This is the emergency of docs/operations.md: what the apps wait for is suspended while it is not Ready.
func TestWatchPassesASuspendedKustomizationAsItsReadyExprDoes(t *testing.T) {
	r := newRepo(t)
	r.commit(fixture.Release{Name: "db"})
	r.awaitReady("db", "1.0.0")
	testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
  metadata: {name: broken, namespace: %s}, spec: {interval: 1h, prune: true, suspend: true, sourceRef: {kind: GitRepository, name: absent}}}`, r.Name)))
	dependOn := func(readyExpr string) {
		patch := fmt.Appendf(nil, `{"spec":{"dependsOn":[{"name":"broken","readyExpr":%q}]}}`, readyExpr)
		testenv.Must(t, flux.Admin.Patch(t.Context(), r.kustomization(), client.RawPatch(types.MergePatchType, patch)))
	}

	dependOn("!dep.spec.?suspend.orValue(false)")
	commit := r.push(fixture.Release{Name: "db", Version: "2.0.0"})
	fixture.WantText(t, r.Watch("db", "--revision", commit).End(1, "db blocked 1.0.0"), "broken, which is suspended")

	dependOn("dep.spec.?suspend.orValue(false) == true")
	r.Watch("db", "--revision", commit).End(0, "db rolled-out 2.0.0")
}
