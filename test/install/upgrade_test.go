package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestUpgradeFromTheReleasedCommit(t *testing.T) {
	released, err := testenv.BuildReleased(t.Context())
	testenv.Must(t, err)
	t.Run("kustomize", func(t *testing.T) {
		upgrade(t, released, testenv.Options{Kustomization: filepath.Join(released.Source, "config/default")}, testenv.Options{})
	})
	t.Run("Helm", func(t *testing.T) {
		upgrade(t, released, testenv.Options{Chart: filepath.Join(released.Source, "config/chart")}, testenv.Options{Chart: "config/chart"})
	})
}

func upgrade(t *testing.T, released testenv.Released, from, to testenv.Options) {
	ctx := t.Context()
	binary, err := testenv.Binary(ctx)
	testenv.Must(t, err)
	from.Binary, from.Replicas, from.Flags = released.Binary, 2, []string{"--shutdown-delay=3s"}
	cluster, install := testenv.Setup(t, from)
	flux, err := cluster.As(testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller")
	testenv.Must(t, err)

	// The examples have a range, a dependsOn of their own and a post-renderer.
	examples := cluster.Kubectl(ctx, "", "kustomize", filepath.Join(released.Source, "examples/releases"))
	testenv.Must(t, examples.Err())
	policy, err := os.ReadFile(filepath.Join(released.Source, "examples/policies/strict-production.yaml"))
	testenv.Must(t, err)
	testenv.Must(t, testenv.Apply(ctx, flux, examples.Stdout+"---\n"+string(policy)))
	before, failed := storedExamples(t, cluster), failedCalls(t, cluster)
	if got := stamped(t, cluster); got != "api web" {
		t.Fatalf("the released version stamped: %s", got)
	}

	var writes atomic.Int64
	repeating(t, func() error {
		n := writes.Add(1)
		// A write that changes nothing would not reach the webhook.
		touched := strings.ReplaceAll(examples.Stdout, "\nmetadata:\n", fmt.Sprintf("\nmetadata:\n  labels: {write: w%d}\n", n))
		return testenv.Apply(ctx, flux, touched+release("default", fmt.Sprint("new-", n), "", "dependsOn: [{name: web, namespace: apps}]"))
	}, func() {
		testenv.Must(t, install.Apply(ctx, to))
		for _, replica := range install.Replicas {
			testenv.Must(t, replica.Stop())
			replica.Binary = binary
			testenv.Must(t, replica.Start(ctx))
		}
	})

	if diff := cmp.Diff(before, storedExamples(t, cluster)); diff != "" {
		t.Errorf("the releases changed (-before +after):\n%s", diff)
	}
	if n := failedCalls(t, cluster) - failed; n > 0 {
		t.Errorf("%v calls to the webhook failed:\n%s", n, install.Logs())
	}
	testenv.Must(t, cluster.Kubectl(ctx, "", "wait", "helmreleasepolicies", "--all", "--for=condition=Ready", "--timeout=1m").Err())
	loop := `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: default, name: loop},
  spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: git}, dependsOn: [{name: loop}]}}`
	fixture.WantText(t, cluster.Kubectl(ctx, "---\n"+loop, "apply", "--dry-run=server", "-f", "-").Stderr, "[deadlock]")
}

// storedExamples returns the generation, the annotations and the dependencies of each release of the examples.
func storedExamples(t *testing.T, cluster *testenv.Cluster) map[string]string {
	t.Helper()
	var releases helmv2.HelmReleaseList
	testenv.Must(t, cluster.Admin.List(t.Context(), &releases))
	stored := map[string]string{}
	for _, r := range releases.Items {
		if r.Namespace != "default" {
			stored[r.Name] = fmt.Sprint(r.Generation, r.Annotations, r.Spec.DependsOn)
		}
	}
	return stored
}

// failedCalls counts the API server's calls to a webhook that were not admitted, those that failed open included.
func failedCalls(t *testing.T, cluster *testenv.Cluster) float64 {
	t.Helper()
	got := cluster.Kubectl(t.Context(), "", "get", "--raw", "/metrics")
	testenv.Must(t, got.Err())
	const calls = "apiserver_admission_webhook_request_total"
	metrics := testenv.Metrics(got.Stdout)
	return metrics.Sum(calls) - metrics.Sum(calls, "code=200")
}
