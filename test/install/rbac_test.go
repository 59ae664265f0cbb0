package install_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: ["system:serviceaccount:helmlatch-system:helmlatch"]}
`

// right names a verb on a resource, as in "patch helmlatch.io/helmreleasepolicies/status".
func right(verb string, resource ...string) string { return verb + " " + path.Join(resource...) }

func granted(t *testing.T, install *testenv.Install) (rights []string) {
	t.Helper()
	for _, object := range install.Objects {
		if !strings.HasSuffix(object.GetKind(), "Role") {
			continue
		}
		var role rbacv1.Role
		testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role))
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						rights = append(rights, right(verb, group, resource))
					}
				}
			}
		}
	}
	return rights
}

// exercised returns the rights that the API server's audit log shows in use, and fails the test on a refusal.
func exercised(t *testing.T, log string) map[string]bool {
	t.Helper()
	text, err := os.ReadFile(log)
	testenv.Must(t, err)
	used := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if !strings.HasSuffix(line, "\n") {
			break // It is being written.
		}
		var event struct {
			Verb, RequestURI string
			ObjectRef        struct{ APIGroup, Resource, Subresource string }
			ResponseStatus   struct{ Code int }
		}
		testenv.Must(t, json.Unmarshal([]byte(line), &event))
		if event.ResponseStatus.Code == http.StatusForbidden {
			t.Fatalf("RBAC refused %s %s", event.Verb, event.RequestURI)
		}
		ref := event.ObjectRef
		used[right(event.Verb, ref.APIGroup, ref.Resource, ref.Subresource)] = true
		if event.ResponseStatus.Code == http.StatusCreated { // Server-side apply needs both verbs.
			used[right("create", ref.APIGroup, ref.Resource)] = true
		}
	}
	return used
}

func TestEveryRightIsUsedAndNoneIsMissing(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	policy, log := filepath.Join(dir, "policy.yaml"), filepath.Join(dir, "audit.log")
	testenv.Must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	cluster := testenv.New(t, "audit-policy-file="+policy, "audit-log-path="+log)
	install, err := cluster.Install(ctx, testenv.Options{})
	testenv.Must(t, err)

	testenv.Must(t, cluster.Kubectl(ctx, "", "apply", "-k", root+"/examples/releases").Err())
	if cluster.Kubectl(ctx, "", "apply", "-f", root+"/examples/refused").Code == 0 {
		t.Fatal("nothing was refused")
	}
	// As a batch, so that the missing chart and dependency are stored for the audit to report.
	testenv.Must(t, cluster.Kubectl(ctx, `
apiVersion: helmlatch.io/v1
kind: HelmReleasePolicy
metadata: {name: tenants}
spec:
  match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: apps}}}
  rules: {cross-namespace: {action: deny}}
  custom: [{name: registry, action: deny, expression: "object.metadata.name != 'denied' || !has(source.spec.url)"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: data, name: cache}
spec: {interval: 1h, chartRef: {kind: HelmChart, name: cache}, dependsOn: [{name: absent}]}
`, "apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-").Err())
	testenv.Must(t, cluster.Kubectl(ctx, "", "delete", "-n", testenv.Namespace, "secret/helmlatch-webhook-tls", "configmap/helmlatch-claims").Err())

	// A denial is confirmed with live reads of all that it rests on.
	denied := release("apps", "denied", `annotations: {helmlatch.io/depends-on: "[{name: cache, namespace: data, version: '1.x'}]"}`, "dependsOn: [{name: absent}]")
	testenv.Eventually(t, func() error { // Until the policy is in force.
		if err := testenv.Apply(ctx, cluster.Admin, denied); err == nil || !strings.Contains(err.Error(), "registry") {
			return errors.Join(errors.New("the custom rule did not refuse the release"), err)
		}
		return nil
	})
	// A deletion reads the Kustomization that the release's labels name.
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin,
		release("apps", "pruned", "labels: {kustomize.toolkit.fluxcd.io/name: hub, kustomize.toolkit.fluxcd.io/namespace: apps}", "")))
	testenv.Must(t, cluster.Admin.Delete(ctx, named("apps", "pruned")))
	// A reinstall reads the claims, and the CRDs in use, of the release's inventory.
	for name, entries := range map[string]string{
		"kilns": `{"id": "apps_data__PersistentVolumeClaim", "v": "v1"}, {"id": "_kilns.example.com_apiextensions.k8s.io_CustomResourceDefinition", "v": "v1"}`,
		"shop":  `{"id": "apps_main_example.com_Kiln", "v": "v1"}`,
	} {
		testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("apps", name, "", "")))
		testenv.Must(t, cluster.Kubectl(ctx, "", "patch", "helmrelease", name, "-n", "apps", "--subresource=status", "--type=merge",
			"-p", `{"status": {"inventory": {"entries": [`+entries+`]}}}`).Err())
	}
	// A dry run reads the ledger, where a write patches it.
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("apps", "tried", "", "dependsOn: [{name: web}]"), client.DryRunAll))

	// A scrape has its token and its access reviewed.
	_, err = install.Metrics(ctx)
	testenv.Must(t, err)

	testenv.Eventually(t, func() error {
		testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("apps", "kilns", "", "releaseName: ovens"), client.DryRunAll))
		used := exercised(t, log)
		if idle := slices.DeleteFunc(granted(t, install), func(right string) bool { return used[right] }); len(idle) > 0 {
			return fmt.Errorf("granted but not used: %s", strings.Join(idle, ", "))
		}
		return nil
	})
}
