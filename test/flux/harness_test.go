//go:build flux

package flux_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// If this fails, the fault is with the harness or the controllers, not with helmlatch.
func TestStockFluxInstallsUpgradesAndPrunes(t *testing.T) {
	flux.WithoutHelmlatch(t)
	r := newRepo(t)

	r.commit(fixture.Release{Name: "app", OCI: true}, fixture.Release{Name: "db", Spec: []string{withWorkload}})
	finish := r.awaitWorkload("db", "1.0.0")
	finish()
	r.awaitReady("db", "1.0.0")
	r.awaitReady("app", "1.0.0")

	publish := r.withhold("app", "2.0.0")
	r.commit(fixture.Release{Name: "app", OCI: true, Version: "2.0.0"}, fixture.Release{Name: "db", Spec: []string{withBrokenChart}})
	r.awaitReason("db", helmv2.UpgradeFailedReason, "not a valid key")
	r.sync()
	r.reconcile("app")
	r.wantRevisions("app", 1)
	publish()
	r.awaitReady("app", "2.0.0")
	if got := chartVersion(r.installed("app")["version"]); got != "2.0.0" {
		t.Errorf("app installed version %q, want 2.0.0", got)
	}

	r.commit(fixture.Release{Name: "app", OCI: true, Version: "2.0.0"})
	testenv.Eventually(t, func() error {
		if left := r.Releases(); len(left) != 1 {
			return fmt.Errorf("%d releases are left", len(left))
		}
		return nil
	})
	r.wantRevisions("db", 0)
}
