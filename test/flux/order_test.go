//go:build flux

package flux_test

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// pair is an app and its database, both at one version.
func pair(oci bool, version, need string, dbSpec ...string) []fixture.Release {
	return []fixture.Release{
		{Name: "app", Version: version, OCI: oci, Needs: []string{need}},
		{Name: "db", Version: version, OCI: oci, Spec: dbSpec},
	}
}

// installPair returns a repository in which both run 1.0.0.
func installPair(t *testing.T, oci bool, need string) repo {
	t.Helper()
	flux.WithHelmlatch(t)
	r := newRepo(t)
	r.commit(pair(oci, "1.0.0", need)...)
	r.awaitReady("db", "1.0.0")
	r.awaitReady("app", "1.0.0")
	return r
}

// wantHeld checks that helm-controller looks at the app again, and leaves it at its first revision.
func (r repo) wantHeld(reason string) {
	r.T.Helper()
	r.awaitReason("app", helmv2.DependencyNotReadyReason, reason)
	r.reconcile("app")
	r.awaitReason("app", helmv2.DependencyNotReadyReason, reason)
	r.wantRevisions("app", 1)
}

func TestAppGoesFirstWithoutARange(t *testing.T) {
	r := installPair(t, true, "db")

	publish := r.withhold("db", "2.0.0")
	r.commit(pair(true, "2.0.0", "db")...)
	r.awaitReady("app", "2.0.0")
	if got := deployed(r.Release("db")); got != "1.0.0" {
		t.Fatalf("db is at %q, want the app to have overtaken it at 1.0.0", got)
	}
	publish()
	r.awaitReady("db", "2.0.0")
}

// The commit is the one above but for the range. A new tag does not touch db's
// HelmRelease, so it stays Ready at the old version.
func TestRangeHoldsTheAppWhileTheDatabaseIsReadyAtTheOldVersion(t *testing.T) {
	r := installPair(t, true, "db >=1.0.0")

	publish := r.withhold("db", "2.0.0")
	r.commit(pair(true, "2.0.0", "db >=2.0.0")...)
	r.wantHeld("found version 1.0.0")

	publish()
	r.awaitReady("db", "2.0.0")
	r.awaitReady("app", "2.0.0")
	r.wantRevisions("app", 2)
}

func TestRangeHoldsTheAppWhileTheDatabaseUpgrades(t *testing.T) {
	r := installPair(t, false, "db >=1.0.0")

	r.commit(pair(false, "2.0.0", "db >=2.0.0", withWorkload)...)
	finish := r.awaitWorkload("db", "2.0.0")
	r.wantHeld("/db")

	finish()
	r.awaitReady("db", "2.0.0")
	r.awaitReady("app", "2.0.0")
	r.wantRevisions("app", 2)
}

func TestFailedDatabaseUpgradeKeepsTheAppHeld(t *testing.T) {
	for _, c := range []struct{ name, upgrade, reason string }{
		{"left failed", "upgrade: {}", helmv2.UpgradeFailedReason},
		{"rolled back", "upgrade: {remediation: {remediateLastFailure: true}}", helmv2.RollbackSucceededReason},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := installPair(t, false, "db >=1.0.0")

			r.commit(pair(false, "2.0.0", "db >=2.0.0", withBrokenChart, c.upgrade)...)
			r.awaitReason("db", c.reason, "")
			r.wantHeld("/db")

			r.commit(pair(false, "2.0.0", "db >=2.0.0")...)
			r.awaitReady("db", "2.0.0")
			r.awaitReady("app", "2.0.0")
		})
	}
}

func TestLiftingTheGateReleasesTheApp(t *testing.T) {
	r := installPair(t, false, "db >=1.0.0")
	app := fixture.Release{Name: "app", Version: "2.0.0", Needs: []string{"db >=2.0.0"}}
	db := fixture.Release{Name: "db"}

	r.commit(app, db)
	r.wantHeld("found version 1.0.0")

	app.Annotations = map[string]string{"helmlatch.io/gate": "off"}
	r.commit(app, db)
	r.awaitReady("app", "2.0.0")
}

func TestFieldsOfThePatchedCRDHoldTheApp(t *testing.T) {
	flux.WithHelmlatch(t)
	flux.WithVersionedFields(t)
	for _, spelling := range []fixture.Spelling{fixture.DependsOnVersioned, fixture.DependsOnVersion} {
		t.Run(string(spelling), func(t *testing.T) {
			r := installPair(t, true, "db")
			commit := pair(true, "2.0.0", "db >=2.0.0")
			commit[0].Spelling = spelling

			publish := r.withhold("db", "2.0.0")
			r.commit(commit...)
			r.wantHeld("found version 1.0.0")
			publish()
			r.awaitReady("app", "2.0.0")
		})
	}
}

func TestDeleteUninstallsTheAppBeforeTheDatabase(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRepo(t)
	testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, fixture.Manifests(r.Name,
		fixture.Release{Name: "db"}, fixture.Release{Name: "web", Needs: []string{"db ^1"}})))
	r.awaitReady("web", "1.0.0")

	result := r.CLI(0, "delete", "db", "--with-dependents", "--yes")
	fixture.WantText(t, result.Stdout, "deleted "+r.Name+"/web\ndeleted "+r.Name+"/db\n")
	r.wantRevisions("web", 0)
	r.wantRevisions("db", 0)
}

func TestRevertIsOrderedToo(t *testing.T) {
	r := installPair(t, true, "db ^1")
	r.commit(pair(true, "2.0.0", "db ^2")...)
	r.awaitReady("app", "2.0.0")

	publish := r.withhold("db", "1.0.0")
	r.commit(pair(true, "1.0.0", "db ^1")...)
	r.awaitReason("app", helmv2.DependencyNotReadyReason, "found version 2.0.0")
	r.wantRevisions("app", 2)
	publish()
	r.awaitReady("app", "1.0.0")
}
