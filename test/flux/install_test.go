//go:build flux

package flux_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// No pod runs here, so unlike examples/flux this does not wait.
const helmlatchKustomization = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: helmlatch, namespace: flux-system}
spec: {interval: 1h, retryInterval: 1s, path: ./install, prune: false, sourceRef: {kind: GitRepository, name: %s, namespace: %s}}
`

func TestInstalledByFlux(t *testing.T) {
	ctx := t.Context()
	flux.WithoutHelmlatch(t)
	install, err := flux.Install(ctx, testenv.Options{})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, install.Remove(context.Background())) })
	child := &kustomizev1.Kustomization{ObjectMeta: metav1.ObjectMeta{Namespace: "flux-system", Name: "helmlatch"}}
	t.Cleanup(func() { testenv.Must(t, client.IgnoreNotFound(flux.Admin.Delete(context.Background(), child))) })

	r := newRepo(t)
	files := map[string]string{
		"apps/kustomization.yaml": "resources: []",
		"kustomization.yaml":      "resources: [helmlatch.yaml]",
		"helmlatch.yaml":          fmt.Sprintf(helmlatchKustomization, syncName, r.Name),
	}
	for i, object := range install.Objects {
		text, err := json.Marshal(object)
		testenv.Must(t, err)
		files[fmt.Sprintf("install/%d.yaml", i)] = string(text)
	}
	push := func() {
		_, err := flux.sources.push(r.Key(syncName), files)
		testenv.Must(t, err)
	}
	// reconcile waits until a Kustomization has been looked at again, and has that reason.
	reconcile := func(k *kustomizev1.Kustomization, reason string) {
		t.Helper()
		request := r.request(k)
		testenv.Eventually(t, func() error {
			err := flux.Admin.Get(ctx, client.ObjectKeyFromObject(k), k)
			ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
			if err == nil && (k.Status.LastHandledReconcileAt != request || ready == nil || ready.Reason != reason) {
				return fmt.Errorf("%s is not %s: %v", k.Name, reason, ready)
			}
			return err
		})
	}
	versions := func(kinds string) string {
		t.Helper()
		got := flux.Kubectl(ctx, "", "get", kinds, "-n", testenv.Namespace, "-o", "jsonpath={.items[*].metadata.resourceVersion}")
		testenv.Must(t, got.Err())
		return got.Stdout
	}
	const webhooks = "mutatingwebhookconfigurations,validatingwebhookconfigurations"

	t.Log("Flux leaves the certificate, the caBundles and the secret paths alone")
	testenv.Eventually(t, func() error {
		if !strings.Contains(install.Logs(), "replaced the webhooks' secret paths") {
			return errors.New("no replica is elected yet")
		}
		return nil
	})
	written, err := flux.Webhook(ctx)
	testenv.Must(t, err)
	push()
	r.sync()
	reconcile(child, meta.ReconciliationSucceededReason)
	before := versions("secrets," + webhooks)
	reconcile(child, meta.ReconciliationSucceededReason)
	if after := versions("secrets," + webhooks); after != before || strings.Count(install.Logs(), "issued a serving certificate") != 1 {
		t.Errorf("the resourceVersions went from %s to %s:\n%s", before, after, install.Logs())
	}
	if kept, err := flux.Webhook(ctx); err != nil || kept.Mutate != written.Mutate || kept.Validate != written.Validate {
		t.Errorf("the paths went from %v to %v: %v", written, kept, err)
	}

	t.Log("nor does it undo their replacement")
	testenv.Must(t, errors.Join(install.Replicas[0].Stop(), install.Start(ctx)))
	testenv.Eventually(t, func() error {
		if strings.Count(install.Logs(), "replaced the webhooks' secret paths") < 2 {
			return errors.New("no replica is elected yet")
		}
		return nil
	})
	replaced := versions(webhooks)
	reconcile(child, meta.ReconciliationSucceededReason)
	if after := versions(webhooks); after != replaced || strings.HasSuffix(before, replaced) {
		t.Errorf("the resourceVersions went from %s to %s, and then to %s", before, replaced, after)
	}

	t.Log("the example's applications wait for helmlatch")
	example, err := os.ReadFile("../../examples/flux/apps.yaml")
	testenv.Must(t, err)
	apps := &kustomizev1.Kustomization{}
	testenv.Must(t, yaml.UnmarshalStrict(example, apps))
	apps.Spec.SourceRef = child.Spec.SourceRef
	testenv.Must(t, flux.Admin.Create(ctx, apps))
	t.Cleanup(func() { testenv.Must(t, flux.Admin.Delete(context.Background(), apps)) })
	reconcile(apps, meta.ReconciliationSucceededReason)
	files["install/kustomization.yaml"] = "resources: [absent.yaml]"
	push()
	reconcile(child, meta.BuildFailedReason)
	reconcile(apps, meta.DependencyNotReadyReason)

	t.Log("the emergency commands free them, and the parent Kustomization does not undo that")
	flux.RunDocumented(t, "operations.md", "Emergencies", 0)
	reconcile(apps, meta.ReconciliationSucceededReason)
	r.sync()
	testenv.Must(t, flux.Admin.Get(ctx, client.ObjectKeyFromObject(child), child))
	if left := versions(webhooks); !child.Spec.Suspend || left != "" {
		t.Errorf("suspend is %t, and the webhook configurations are at %q", child.Spec.Suspend, left)
	}

	t.Log("resuming brings the webhooks back")
	delete(files, "install/kustomization.yaml")
	push()
	flux.RunDocumented(t, "operations.md", "Emergencies", 1)
	testenv.Must(t, install.Ready(ctx))
}
