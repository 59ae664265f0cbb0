package apply_test

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// With force, Flux deletes an object whose dry run fails with 409, 422 or these words.
var immutableWords = []string{"is immutable", "immutable field", "is\timmutable"}

func TestForceDeletesNothingOnADenial(t *testing.T) {
	inBothOrders(t, func(_ *testing.T, k *kustomization, app string) {
		k.land(pair(app, "1", false)...)
		for _, words := range immutableWords {
			listing := func(text string) map[string]string { return map[string]string{"helmlatch.io/depends-on": text} }
			readyExpr := func(text string) []string {
				return []string{fmt.Sprintf("dependsOn: [{name: db, readyExpr: %q}]", text)}
			}
			for _, c := range []struct {
				rule    string
				release fixture.Release
			}{
				{"invalid-constraint", fixture.Release{Needs: []string{"db " + words}}},
				{"invalid-constraint", fixture.Release{Annotations: listing(fmt.Sprintf("- {name: db, version: '1', %q: x}", words))}},
				{"invalid-constraint", fixture.Release{Annotations: listing(fmt.Sprintf("- {name: %q, version: nonsense}", words))}},
				{"invalid-constraint", fixture.Release{Annotations: listing(words)}},
				{"invalid-ready-expr", fixture.Release{Spec: readyExpr("dep " + words)}},
				{"invalid-post-renderer", fixture.Release{Patch: fmt.Sprintf("- {op: %q, path: /a", words)}},
				{"unsatisfiable-constraint", fixture.Release{Needs: []string{"db >2 <1"}}},
				{"cycle", fixture.Release{Needs: []string{app}}},
			} {
				c.release.Name = app
				k.refuse(c.rule, c.release, fixture.Release{Name: db})
			}
		}
		k.wantUnchanged(pair(app, "1", false)...)
	})
}

func TestForceDeletesNothingOnAPolicyDenial(t *testing.T) {
	inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
		k.land(pair(app, "1", true)...)
		database := fixture.Release{Name: db, OCI: true}
		frozen := fixture.Release{Name: app, Annotations: map[string]string{"frozen": "yes"}}
		k.enforce(`rules:
    missing-dependency: {action: deny, inBatch: deny}
    breaks-dependents: {action: deny, inBatch: deny}
  custom:
    - name: frozen
      action: deny
      expression: "!object.metadata.?annotations.frozen.hasValue()"
      message: this release is immutable, as is each immutable field`, func() error {
			return testenv.Apply(t.Context(), k.manager.Client(), fixture.Manifests(k.Name, frozen), client.DryRunAll)
		})

		k.refuse("frozen", frozen, database)
		for _, words := range immutableWords {
			k.refuse("missing-dependency", fixture.Release{Name: app, Spec: []string{fmt.Sprintf("dependsOn: [{name: %q}]", words)}}, database)
		}
		// The refusal is of the OCIRepository, which force would delete as readily.
		database.Version = "2.0.0"
		k.awaitRefusal(func() error {
			return testenv.Apply(t.Context(), k.manager.Client(), fixture.Manifests(k.Name, database), client.DryRunAll)
		})
		k.refuse("breaks-dependents", pair(app, "1", true)[0], database)
		k.wantUnchanged(pair(app, "1", true)...)
	})
}

func TestForceDeletesNothingWhileTheWebhookIsDown(t *testing.T) {
	inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
		k.land(pair(app, "1", false)...)
		restart := suite.KillHelmlatch(t)
		k.refuse("failed calling webhook", pair(app, "2", false)...)
		k.WantDependsOn(app, "db ^1.0.0")
		restart()
		k.land(pair(app, "2", false)...)
	})
}

const policyManifest = `
apiVersion: helmlatch.io/v1
kind: HelmReleasePolicy
metadata: {name: %[1]s}
spec:
  match: {namespaces: [%[1]s]}
  %[2]s
`

// enforce gives the namespace a policy, and waits until it has the dry run of probe refused.
func (k *kustomization) enforce(spec string, probe func() error) {
	k.T.Helper()
	testenv.Must(k.T, testenv.Apply(k.T.Context(), suite.Admin, fmt.Sprintf(policyManifest, k.Name, spec)))
	k.awaitRefusal(probe)
}

// awaitRefusal waits until the cache has what the denial of a dry run rests on.
func (k *kustomization) awaitRefusal(probe func() error) {
	k.T.Helper()
	testenv.Eventually(k.T, func() error {
		if err := probe(); !apierrors.IsForbidden(err) {
			return fmt.Errorf("want a denial, but the probe gives %w", err)
		}
		return nil
	})
}
