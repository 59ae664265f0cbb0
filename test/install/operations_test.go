package install_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	testenv.Must(t, err)
	return string(text)
}

// withExamples installs helmlatch beside the objects of examples/flux and examples/releases.
func withExamples(t *testing.T) (*testenv.Cluster, *testenv.Install) {
	t.Helper()
	cluster, install := testenv.Setup(t, testenv.Options{})
	testenv.Must(t, cluster.EnsureNamespaces(t.Context(), "flux-system"))
	testenv.Must(t, cluster.Kubectl(t.Context(), "", "apply", "-f", root+"/examples/flux").Err())
	testenv.Must(t, cluster.Kubectl(t.Context(), "", "apply", "-k", root+"/examples/releases").Err())
	return cluster, install
}

func wantSuspended(t *testing.T, cluster *testenv.Cluster, want bool) {
	t.Helper()
	var kustomization kustomizev1.Kustomization
	testenv.Must(t, cluster.Admin.Get(t.Context(), client.ObjectKey{Namespace: "flux-system", Name: "helmlatch"}, &kustomization))
	if kustomization.Spec.Suspend != want {
		t.Errorf("the Kustomization has suspend: %t", !want)
	}
}

// stamped lists the releases that have a gate or a generated annotation.
func stamped(t *testing.T, cluster *testenv.Cluster) string {
	t.Helper()
	var releases helmv2.HelmReleaseList
	testenv.Must(t, cluster.Admin.List(t.Context(), &releases))
	var names []string
	for _, r := range releases.Items {
		if text := fmt.Sprint(r.Annotations, r.Spec.DependsOn); strings.Contains(text, "// helmlatch:") || strings.Contains(text, "helmlatch.io/post-renderers") {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestEmergency(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, install := withExamples(t)
	write := func() error {
		return testenv.Apply(ctx, cluster.Admin, release("apps", "urgent", "", "postRenderers: [{kustomize: {}}]"))
	}
	install.Kill()
	wantOutcome(t, true, write())

	cluster.RunDocumented(t, "operations.md", "Emergencies", 0)
	wantSuspended(t, cluster, true)
	testenv.Eventually(t, write)

	t.Log("no Kustomization is left to wait out its interval")
	for _, name := range []string{"apps", "helmlatch"} {
		var k kustomizev1.Kustomization
		testenv.Must(t, cluster.Admin.Get(ctx, client.ObjectKey{Namespace: "flux-system", Name: name}, &k))
		if request := k.Annotations["reconcile.fluxcd.io/requestedAt"]; request == "" || k.GetRetryInterval() >= k.Spec.Interval.Duration {
			t.Errorf("%s has the reconcile request %q, and retries after %s", name, request, k.GetRetryInterval())
		}
	}

	t.Log("a replica gets ready with no webhook configuration")
	testenv.Must(t, install.Replicas[0].Start(ctx))

	cluster.RunDocumented(t, "operations.md", "Emergencies", 1)
	wantSuspended(t, cluster, false)
	testenv.Must(t, install.Reapply(ctx))
	testenv.Must(t, install.Ready(ctx))
	if got := stamped(t, cluster); got != "api web" {
		t.Errorf("stamped before: %s", got)
	}
	cluster.RunDocumented(t, "operations.md", "Emergencies", 2)
	if got := stamped(t, cluster); got != "api urgent web" {
		t.Errorf("stamped after: %s", got)
	}
	if r := cluster.Kubectl(ctx, "", "apply", "-f", root+"/examples/refused/cycle.yaml"); !strings.Contains(r.Stderr, "[cycle]") {
		t.Errorf("a cycle is not refused: %s%s", r.Stdout, r.Stderr)
	}
}

// finishNamespace does the namespace controller's part in deleting helmlatch's namespace.
func finishNamespace(ctx context.Context, cluster *testenv.Cluster, stopPods func()) error {
	var namespace corev1.Namespace
	if err := testenv.Poll(ctx, func() error {
		err := cluster.Admin.Get(ctx, client.ObjectKey{Name: testenv.Namespace}, &namespace)
		if err == nil && namespace.DeletionTimestamp == nil {
			return errors.New("the namespace is not being deleted")
		}
		return err
	}); err != nil {
		return err
	}
	stopPods()
	if err := cluster.Kubectl(ctx, "", "delete", "-n", testenv.Namespace, "configmaps,leases,secrets", "--all").Err(); err != nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	return cluster.Admin.SubResource("finalize").Update(ctx, &namespace)
}

func TestUninstall(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, install := withExamples(t)
	if got := stamped(t, cluster); got != "api web" {
		t.Fatalf("stamped: %s", got)
	}
	uninstall := func(block int) {
		finished := make(chan error, 1)
		go func() { finished <- finishNamespace(ctx, cluster, install.Kill) }()
		cluster.RunDocumented(t, "operations.md", "Uninstalling", 0)
		cluster.RunDocumented(t, "operations.md", "Uninstalling", block)
		testenv.Must(t, <-finished)
		wantSuspended(t, cluster, true)
		if got := stamped(t, cluster); got != "" {
			t.Errorf("still stamped: %s", got)
		}
		if left := leftBehind(t, cluster); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
	uninstall(1)

	for heading, block := range map[string]int{"With kubectl": 1, "With Helm": 2} {
		t.Log("the same for an install", heading)
		cluster.RunDocumented(t, "install.md", heading, 0)
		if len(leftBehind(t, cluster)) < len(install.Objects) {
			t.Fatalf("it installed only %v", leftBehind(t, cluster))
		}
		image := cluster.Kubectl(ctx, "", "get", "-n", testenv.Namespace, "deployment/helmlatch", "-o", "jsonpath={..image}")
		if image.Stdout != "registry.example.com/helmlatch:v0.1.0" {
			t.Errorf("the image is %s%s", image.Stdout, image.Stderr)
		}
		uninstall(block)
	}
}

// leftBehind lists every object with helmlatch in its name, but for the user's own Flux objects.
func leftBehind(t *testing.T, cluster *testenv.Cluster) []string {
	t.Helper()
	var all testenv.Result
	// Discovery lists a deleted CRD for a moment.
	testenv.Eventually(t, func() error {
		kinds := cluster.Kubectl(t.Context(), "", "api-resources", "--verbs=list,delete", "-o", "name")
		all = cluster.Kubectl(t.Context(), "", "get", strings.Join(strings.Fields(kinds.Stdout), ","), "-A", "-o", "name")
		return errors.Join(kinds.Err(), all.Err())
	})
	var left []string
	for name := range strings.FieldsSeq(all.Stdout) {
		if strings.Contains(name, "helmlatch") && !strings.Contains(name, "toolkit.fluxcd.io/") && !strings.HasPrefix(name, "event") {
			left = append(left, name)
		}
	}
	return left
}
