//go:build flux

package flux_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// awaitRefusal waits until kustomize-controller reports an error that contains text.
func (r repo) awaitRefusal(text string) {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		if conditions := fmt.Sprint(r.kustomization().Status.Conditions); !strings.Contains(conditions, text) {
			return fmt.Errorf("%q is not in %s", text, conditions)
		}
		return nil
	})
}

// Flux deletes in reverse name order, so left alone it would take the operator first.
func TestThePolicyMakesFluxPruneInOrder(t *testing.T) {
	flux.WithHelmlatch(t)
	policy, err := os.ReadFile("../../examples/policies/ordered-prune.yaml")
	testenv.Must(t, err)
	testenv.Must(t, flux.Kubectl(t.Context(), string(policy), "apply", "-f", "-").Err())
	t.Cleanup(func() {
		testenv.Must(t, flux.Kubectl(context.Background(), "", "delete", "helmreleasepolicy", "ordered-prune").Err())
	})
	r := newRealRepo(t)
	stays := fixture.Release{Name: "stays"}
	r.commit(stays, fixture.Release{Name: "app", Needs: []string{"db"}}, fixture.Release{Name: "db", Needs: []string{"operator"}}, fixture.Release{Name: "operator"})
	r.awaitReady("app", "1.0.0")

	// A finalizer stands in for an uninstall that takes its time.
	finalizers := func(name, patch string) {
		testenv.Must(t, flux.Admin.Patch(t.Context(), r.Release(name), client.RawPatch(types.JSONPatchType, []byte(patch)), client.FieldOwner("test")))
	}
	order := []string{"app", "db", "operator"}
	for _, name := range order[:2] {
		finalizers(name, `[{"op":"add","path":"/metadata/finalizers/0","value":"test.example/slow"}]`)
	}
	r.push(stays)
	for i, name := range order[:2] {
		r.awaitRefusal(fmt.Sprintf("%[1]s/%s is needed by %[1]s/%[3]s, which is still being deleted", r.Name, order[i+1], name))
		for _, later := range order[i+1:] {
			if r.Release(later).DeletionTimestamp != nil {
				t.Fatalf("%s is being deleted before %s is gone", later, name)
			}
			r.wantRevisions(later, 1)
		}
		finalizers(name, `[{"op":"test","path":"/metadata/finalizers/0","value":"test.example/slow"},{"op":"remove","path":"/metadata/finalizers/0"}]`)
	}
	testenv.Eventually(t, func() error {
		if left := r.Releases(); len(left) != 1 {
			return fmt.Errorf("%d releases are left", len(left))
		}
		return nil
	})
	for _, name := range order {
		r.wantRevisions(name, 0)
	}
	r.sync()
}

func TestACommitThatIsRefusedHalfWayLeavesAnOrphan(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRealRepo(t)
	stays := fixture.Release{Name: "stays"}
	r.commit(stays)
	orphans := func() int {
		return strings.Count(flux.CLI(t.Context(), "check", "--cluster", "-o", "json").Stdout, r.Name+"/app was applied by Kustomization "+r.Name+"/"+syncName)
	}

	// The cycle passes the dry runs, so that app is stored before its last member is refused.
	r.push(stays, fixture.Release{Name: "app"}, fixture.Release{Name: "x", Needs: []string{"y"}}, fixture.Release{Name: "y", Needs: []string{"x"}})
	r.awaitRefusal("[cycle]")
	r.awaitReady("app", "1.0.0")
	if orphans() != 0 {
		t.Fatal("app is reported while its commit is still being tried")
	}

	r.commit(stays, fixture.Release{Name: "reverted"})
	r.wantRevisions("app", 1)
	if orphans() != 1 {
		t.Fatal("check --cluster does not report app")
	}
	awaitEvent := func(reason string) {
		testenv.Eventually(t, func() error {
			var events corev1.EventList
			testenv.Must(t, flux.Admin.List(t.Context(), &events, client.InNamespace(r.Name)))
			if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
				return e.InvolvedObject.Name == "app" && e.Reason == reason && strings.Contains(e.Message, "[orphaned-release]")
			}) {
				return fmt.Errorf("app has no Event with the reason %s", reason)
			}
			return nil
		})
	}
	awaitEvent("OrphanedRelease")

	r.commit(stays, fixture.Release{Name: "app"})
	awaitEvent("Resolved")
}
