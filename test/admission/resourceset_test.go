package admission

import (
	"context"
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// The Flux Operator lets a deleted set go whether or not its releases went, so a refusal would orphan them.
func TestOrderedPruneRefusesNoDeletionByAResourceSet(t *testing.T) {
	const crd = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: resourcesets.fluxcd.controlplane.io},
  spec: {group: fluxcd.controlplane.io, scope: Namespaced, names: {kind: ResourceSet, plural: resourcesets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	testenv.Must(t, suite.Kubectl(t.Context(), crd, "apply", "-f", "-").Err())
	t.Cleanup(func() { testenv.Must(t, suite.Kubectl(context.Background(), crd, "delete", "-f", "-").Err()) })
	person := newWriter(t)
	testenv.Eventually(t, func() error {
		return suite.Kubectl(t.Context(), fmt.Sprintf(`---
{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: apps, namespace: %[1]s}, spec: {},
  status: {inventory: {entries: [{id: %[1]s_db_helm.toolkit.fluxcd.io_HelmRelease, v: v2}]}}}`, person.Name), "apply", "-f", "-").Err()
	})
	person.apply(release{Name: "db"}, release{Name: "moved"}, release{Name: "web", Needs: needs("db", "moved")})
	for _, name := range []string{"db", "moved"} {
		r := person.Release(name)
		r.Labels = map[string]string{"resourceset.fluxcd.controlplane.io/name": "apps", "resourceset.fluxcd.controlplane.io/namespace": person.Name}
		testenv.Must(t, suite.Admin.Update(t.Context(), r))
	}
	install(t, testenv.Options{})
	const policy = "../../examples/policies/ordered-prune.yaml"
	testenv.Eventually(t, func() error { return suite.Kubectl(t.Context(), "", "apply", "-f", policy).Err() })
	t.Cleanup(func() { testenv.Must(t, suite.Kubectl(context.Background(), "", "delete", "-f", policy).Err()) })

	operator := person.as("system:serviceaccount:flux-system:flux-operator", "flux-operator")
	testenv.Eventually(t, func() error {
		if operator.client.Delete(t.Context(), person.Release("moved"), client.DryRunAll) == nil {
			return fmt.Errorf("the policy does not hold for a release that has left the set")
		}
		return nil
	})
	wantDenial(t, person.client.Delete(t.Context(), person.Release("db")), "[has-dependents")
	operator.warnings.Take()
	testenv.Eventually(t, func() error { return operator.client.Delete(t.Context(), person.Release("db")) })
	operator.wantWarning("[has-dependents")
}
