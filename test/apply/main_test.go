// These tests apply commits as kustomize-controller does, with Flux's own
// applier, to an API server that has the webhook on.
package apply_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var suite fixture.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m.Run)) }

const db = "db"

// inBothOrders runs a test twice, with the name of a release that depends on db.
// Flux applies by name, and prunes in reverse.
func inBothOrders(t *testing.T, test func(t *testing.T, k *kustomization, app string)) {
	t.Run("dependent first", func(t *testing.T) { test(t, newKustomization(t), "api") })
	t.Run("dependent last", func(t *testing.T) { test(t, newKustomization(t), "web") })
}

// kustomization applies commits to a namespace of its own. Force is always on,
// since it only adds ways to go wrong.
type kustomization struct {
	fixture.Namespace
	manager   *ssa.ResourceManager
	inventory []*unstructured.Unstructured
}

func newKustomization(t *testing.T) *kustomization {
	t.Helper()
	suite.WithHelmlatch(t)
	const controller = "kustomize-controller"
	c, err := suite.As(testenv.ServiceAccount("flux-system", controller), controller)
	testenv.Must(t, err)
	manager := ssa.NewResourceManager(c, polling.NewStatusPoller(c, c.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: controller, Group: "kustomize.toolkit.fluxcd.io"})
	manager.SetConcurrency(4)
	return &kustomization{Namespace: fixture.NewNamespace(t, suite.Cluster), manager: manager}
}

// reconcile applies a commit and then prunes, once: nothing here needs a retry.
func (k *kustomization) reconcile(releases ...fixture.Release) (*ssa.ChangeSet, error) {
	k.T.Helper()
	objects, err := testenv.Objects(fixture.Manifests(k.Name, releases...))
	testenv.Must(k.T, err)
	k.manager.SetOwnerLabels(objects, "sync", k.Name)
	options := ssa.DefaultApplyOptions()
	options.Force, options.WaitInterval = true, 100*time.Millisecond
	changes, err := k.manager.ApplyAllStaged(k.T.Context(), objects, options)
	if err != nil {
		return nil, err
	}
	stale := slices.DeleteFunc(k.inventory, func(old *unstructured.Unstructured) bool {
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
			return ssautils.FmtUnstructured(o) == ssautils.FmtUnstructured(old)
		})
	})
	k.inventory = objects
	pruned, err := k.manager.DeleteAll(k.T.Context(), stale, ssa.DefaultDeleteOptions())
	changes.Append(pruned.Entries)
	return changes, err
}

// land checks that a commit applies, and that applying it again changes nothing.
func (k *kustomization) land(releases ...fixture.Release) {
	k.T.Helper()
	_, err := k.reconcile(releases...)
	testenv.Must(k.T, err)
	k.wantUnchanged(releases...)
}

func (k *kustomization) wantUnchanged(releases ...fixture.Release) {
	k.T.Helper()
	changes, err := k.reconcile(releases...)
	testenv.Must(k.T, err)
	for _, change := range changes.Entries {
		if change.Action != ssa.UnchangedAction {
			k.T.Errorf("applying the same commit again: %s", change)
		}
	}
	var names []string
	for _, r := range releases {
		names = append(names, r.Name)
	}
	k.WantReleases(names...)
}

// refuse checks that a commit is refused with the given words, and that no release is deleted for it.
func (k *kustomization) refuse(words string, releases ...fixture.Release) {
	k.T.Helper()
	before := k.Releases()
	_, err := k.reconcile(releases...)
	if err == nil {
		k.T.Fatalf("the commit landed, want it refused with %q", words)
	}
	for _, old := range before {
		if now := k.Release(old.Name); now.UID != old.UID {
			k.T.Errorf("%s was deleted and created again, on: %v", old.Name, err)
		}
	}
	fixture.WantText(k.T, err.Error(), words)
}

// pair is app and db at one version, with app's range at that major version.
func pair(app, major string, oci bool) []fixture.Release {
	version := major + ".0.0"
	return []fixture.Release{
		{Name: app, Version: version, OCI: oci, Needs: []string{"db ^" + version}, Patch: fixture.AddData("v" + major)},
		{Name: db, Version: version, OCI: oci},
	}
}
