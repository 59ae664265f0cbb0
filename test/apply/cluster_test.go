package apply_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestRestoreInRandomOrder(t *testing.T) {
	inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
		gates := slices.Sorted(slices.Values([]string{app + " >=1", "db ^1"}))
		commit := append(pair(app, "1", true),
			fixture.Release{Name: "cache", Needs: []string{db}},
			fixture.Release{Name: "jobs", Needs: append([]string{"cache"}, gates...)})
		k.land(commit...)
		// Like Velero, it sends no field manager.
		restorer, err := suite.As(testenv.ServiceAccount("velero", "velero"), "")
		testenv.Must(t, err)

		random := rand.New(rand.NewPCG(1, 2))
		for range 5 {
			backup := k.backUp()
			k.land()
			random.Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
			for _, object := range backup {
				testenv.Must(t, restorer.Create(t.Context(), object))
			}
			k.WantDependsOn("jobs", append([]string{"cache"}, gates...)...)
			k.wantUnchanged(commit...)
		}
	})
}

// backUp returns what was applied as it is stored, gates included, ready to be created again.
func (k *kustomization) backUp() (backup []*unstructured.Unstructured) {
	for _, applied := range k.inventory {
		stored := applied.DeepCopy()
		testenv.Must(k.T, suite.Admin.Get(k.T.Context(), client.ObjectKeyFromObject(stored), stored))
		stored.SetUID("")
		stored.SetResourceVersion("")
		backup = append(backup, stored)
	}
	return backup
}

// The namespace controller deletes each kind as a collection, and a refusal leaves
// the namespace Terminating for good. Its user depends on how the cluster is set up.
func TestNamespaceDeletion(t *testing.T) {
	for name, user := range map[string]string{
		"by its service account":    testenv.ServiceAccount("kube-system", "namespace-controller"),
		"by the controller manager": "system:kube-controller-manager",
	} {
		t.Run(name, func(t *testing.T) {
			inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
				k.land(pair(app, "1", true)...)
				outside := newKustomization(t)
				outside.land(fixture.Release{Name: "report", Needs: []string{k.Name + "/db ^1"}})
				k.enforce("rules: {has-dependents: {action: deny, inBatch: deny}}", func() error {
					return k.manager.Client().Delete(t.Context(), k.Release(db), client.DryRunAll)
				})

				testenv.Must(t, suite.Admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: k.Name}}))
				controller, err := suite.As(user, "")
				testenv.Must(t, err)
				for _, kind := range []client.Object{&sourcev1.OCIRepository{}, &helmv2.HelmRelease{}} {
					testenv.Must(t, controller.DeleteAllOf(t.Context(), kind, client.InNamespace(k.Name)))
				}
				k.WantReleases()
			})
		})
	}
}
