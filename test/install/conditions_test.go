// Package install_test tests the shipped manifests and the commands of docs/operations.md.
package install_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// release returns a HelmRelease. The extra fields are YAML in flow style.
func release(namespace, name, metadata, spec string) string {
	return fmt.Sprintf(`---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: %s, name: %s, %s}
spec: {interval: 1h, chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}, %s}
`, namespace, name, metadata, spec)
}

func named(namespace, name string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}

const (
	ranged = `annotations: {helmlatch.io/depends-on: "[{name: plain, version: '>=1.0.0'}]"}`
	gate   = `dependsOn: [{name: plain}, {name: plain, readyExpr: "// helmlatch: needs apps/plain >=1.0.0\ntrue"}]`
	source = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {namespace: apps, name: chart}
spec: {interval: 1h, url: "oci://localhost/chart", ref: {tag: %s}}
`
)

// With no replica up, a write that reaches a webhook that fails closed is refused. So
// the outcome of each write shows what the API server made of the match conditions.
func TestNoReplicaUp(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster := testenv.New(t)
	testenv.Must(t, cluster.EnsureNamespaces(ctx, "apps"))
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin, strings.Join([]string{
		release("apps", "plain", "", ""),
		release("apps", "full", "labels: {a: b}, annotations: {a: b, reconcile.fluxcd.io/requestedAt: then}, finalizers: [a.example/b]",
			"suspend: true, dependsOn: [{name: plain}], values: {a: {b: [1, 2.5, null]}}"),
		release("apps", "gated", ranged, gate),
		release("apps", "ungated", ranged, "dependsOn: [{name: plain}]"),
		release("apps", "lifted", strings.Replace(ranged, "{", `{helmlatch.io/gate: "off", `, 1), ""),
		release("apps", "digested", "annotations: {helmlatch.io/post-renderers-digest: 'sha256:0'}", "postRenderers: []"),
		release("apps", "undigested", "", "postRenderers: []"),
		release("apps", "left-over", "annotations: {helmlatch.io/post-renderers-digest: 'sha256:0'}", ""),
		release("apps", "terminating", "finalizers: [finalizers.fluxcd.io], "+ranged, ""),
		"---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: apps, name: bare}}\n",
		fmt.Sprintf(source, "1.0.0"),
	}, "")))
	testenv.Must(t, cluster.Admin.Delete(ctx, named("apps", "terminating")))
	_, err := cluster.Install(ctx, testenv.Options{Replicas: testenv.NoReplicas})
	testenv.Must(t, err)

	// The API server loads the two webhook configurations apart.
	testenv.Eventually(t, func() error {
		if cluster.Admin.Delete(ctx, named("apps", "plain"), client.DryRunAll) == nil ||
			cluster.Admin.Patch(ctx, named("apps", "ungated"), mergePatch("{}"), client.DryRunAll) == nil {
			return fmt.Errorf("a webhook is not in force")
		}
		return nil
	})

	const (
		reconcile = `{"metadata":{"annotations":{"reconcile.fluxcd.io/requestedAt":"now","reconcile.fluxcd.io/forceAt":"now"}}}`
		suspend   = `{"spec":{"suspend":true}}`
	)
	for _, tc := range []struct {
		name, release, patch string
		refused              bool
	}{
		{"reconcile", "plain", reconcile, false},
		{"reconcile again", "full", reconcile, false},
		{"reconcile with a gate", "gated", reconcile, false},
		{"reconcile with the gate lifted", "lifted", reconcile, false},
		{"reconcile with a digest", "digested", reconcile, false},
		{"reconcile with no spec", "bare", reconcile, false},
		{"suspend", "plain", suspend, false},
		{"suspend with a gate", "gated", suspend, false},
		{"resume", "full", `{"spec":{"suspend":null}}`, false},
		{"add a finalizer", "plain", `{"metadata":{"finalizers":["finalizers.fluxcd.io"]}}`, false},
		{"remove a finalizer", "full", `{"metadata":{"finalizers":null}}`, false},
		{"finish a deletion", "terminating", `{"metadata":{"finalizers":null}}`, false},
		{"change what is being deleted", "terminating", `{"spec":{"interval":"2h"}}`, false},
		{"finish a deletion with other dependencies", "terminating", `{"metadata":{"finalizers":null},"spec":{"dependsOn":[{"name":"full"}]}}`, false},
		{"add a dependency to what is being deleted", "terminating", `{"spec":{"dependsOn":[{"name":"full"}]}}`, true},
		{"change a field", "plain", `{"spec":{"interval":"2h"}}`, true},
		{"add a field", "plain", `{"spec":{"dependsOn":[{"name":"full"}]}}`, true},
		{"remove a field", "full", `{"spec":{"dependsOn":null}}`, true},
		{"change a value", "full", `{"spec":{"values":{"a":{"b":[1,2.5]}}}}`, true},
		{"suspend and change", "plain", `{"spec":{"suspend":true,"interval":"2h"}}`, true},
		{"add the first label", "plain", `{"metadata":{"labels":{"a":"b"}}}`, true},
		{"remove the last label", "full", `{"metadata":{"labels":null}}`, true},
		{"add the first annotation", "plain", `{"metadata":{"annotations":{"a":""}}}`, true},
		{"change an annotation", "full", `{"metadata":{"annotations":{"a":"c"}}}`, true},
		{"remove every annotation", "full", `{"metadata":{"annotations":null}}`, true},
		{"strip a gate", "gated", `{"spec":{"dependsOn":[{"name":"plain"}]}}`, true},
		{"touch what lacks a gate", "ungated", reconcile, true},
		{"touch what lacks a digest", "undigested", reconcile, true},
		{"touch a digest with no post-renderers", "left-over", reconcile, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			wantOutcome(t, tc.refused, cluster.Admin.Patch(ctx, named("apps", tc.release), mergePatch(tc.patch), client.DryRunAll))
		})
	}

	t.Run("create", func(t *testing.T) {
		wantOutcome(t, true, testenv.Apply(ctx, cluster.Admin, release("apps", "new", "", "")))
	})
	t.Run("the API server counts what HelmlatchUnreachable reads", func(t *testing.T) {
		metrics := testenv.Metrics(cluster.Kubectl(ctx, "", "get", "--raw", "/metrics").Stdout)
		if metrics.Sum("apiserver_admission_webhook_request_total", "name=releases.mutate.helmlatch.io", "code=503") == 0 {
			t.Error("no call is counted with the code 503")
		}
	})
	for _, namespace := range []string{"kube-system", testenv.Namespace} {
		t.Run("writes in "+namespace, func(t *testing.T) {
			wantOutcome(t, false, testenv.Apply(ctx, cluster.Admin, release(namespace, "new", "", "")))
			wantOutcome(t, false, testenv.Apply(ctx, cluster.Admin, release(namespace, "new", "", "timeout: 1m")))
			wantOutcome(t, false, cluster.Admin.Delete(ctx, named(namespace, "new")))
		})
	}
	t.Run("change a source", func(t *testing.T) {
		wantOutcome(t, false, testenv.Apply(ctx, cluster.Admin, fmt.Sprintf(source, "2.0.0")))
	})
	t.Run("write the status", func(t *testing.T) {
		wantOutcome(t, false, cluster.Admin.Status().Patch(ctx, named("apps", "ungated"), mergePatch(`{"status":{"failures":1}}`)))
	})
	for user, refused := range map[string]bool{
		"operator": true,
		testenv.ServiceAccount("kube-system", "namespace-controller"):      false,
		testenv.ServiceAccount("kube-system", "generic-garbage-collector"): false,
	} {
		t.Run("delete as "+user, func(t *testing.T) {
			as, err := cluster.As(user, "test")
			testenv.Must(t, err)
			wantOutcome(t, refused, as.Delete(ctx, named("apps", "plain"), client.DryRunAll))
			wantOutcome(t, false, as.Delete(ctx, named("apps", "terminating"), client.DryRunAll))
		})
	}
}

// wantOutcome tells a refusal for want of a replica from one for an error in a match condition.
func wantOutcome(t *testing.T, refused bool, err error) {
	t.Helper()
	if !refused {
		testenv.Must(t, err)
	} else if err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Fatalf("got %v, want a failed call to the webhook", err)
	}
}
