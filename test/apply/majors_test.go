package apply_test

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// These are the steps of "Refusing a breaking upgrade" in docs/upgrades.md.
func TestHeldMajorTakesTwoCommits(t *testing.T) {
	example, err := os.ReadFile("../../examples/policies/hold-majors.yaml")
	testenv.Must(t, err)
	_, spec, _ := strings.Cut(string(example), "\nspec:\n  ")
	const old, wide, next = ">=15.0.0 <16.0.0", ">=15.0.0 <17.0.0", ">=16.0.0 <17.0.0"
	inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
		commit := func(dbVersion, appVersion, needs string) []fixture.Release {
			return []fixture.Release{{Name: db, Version: dbVersion}, {Name: app, Version: appVersion, Needs: []string{"db " + needs}}}
		}
		dryRun := func(version string) func() error {
			return func() error {
				return testenv.Apply(t.Context(), k.manager.Client(), fixture.Manifests(k.Name, fixture.Release{Name: db, Version: version}), client.DryRunAll)
			}
		}
		before, lockstep := commit("15.4.0", "2.3.1", old), commit("16.1.0", "3.0.0", next)
		k.land(before...)
		k.enforce(spec, dryRun("16.1.0"))

		k.refuse("breaks-dependents", commit("16.1.0", "2.3.1", old)...)
		k.refuse("floating-version", commit(">=15.0.0", "2.3.1", old)...)
		k.refuse("breaks-dependents", lockstep...)
		k.wantUnchanged(before...)
		k.land(commit("15.x", "2.3.1", old)...)

		k.land(commit("15.4.0", "2.3.1", wide)...)
		k.land(lockstep...)
		k.WantDependsOn(app, "db "+next)

		k.awaitRefusal(dryRun("15.4.0"))
		k.refuse("breaks-dependents", before...)
		k.land(commit("16.1.0", "3.0.0", wide)...)
		k.land(before...)
	})
}
