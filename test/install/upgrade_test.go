package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// withFixedPaths returns a copy of config whose webhooks have a path, as in the first release.
func withFixedPaths(t *testing.T) string {
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "config"))))
	for file, service := range map[string]string{"default/webhooks.yaml": "service: {name", "chart/templates/webhooks.yaml": "service: { {{"} {
		withPath := func(text, path string) string {
			return strings.ReplaceAll(text, service, strings.Replace(service, "{", "{path: "+path+", ", 1))
		}
		mutating, validating, _ := strings.Cut(readFile(t, "config/"+file), "\n---\n")
		text := withPath(mutating, "/mutate") + "\n---\n" + withPath(validating, "/validate")
		testenv.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	return dir
}

func TestUpgradeFromManifestsWithAPath(t *testing.T) {
	t.Parallel()
	old, cluster := withFixedPaths(t), testenv.New(t)
	for _, c := range []struct {
		name     string
		from, to testenv.Options
	}{
		// Helm comes first, since it does not take over a CRD that it did not install.
		{"Helm", testenv.Options{Chart: old + "/chart"}, testenv.Options{Chart: "config/chart"}},
		{"kustomize", testenv.Options{Kustomization: old + "/default"}, testenv.Options{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			ctx := t.Context()
			c.from.Replicas = testenv.NoReplicas
			install, err := cluster.Install(ctx, c.from)
			testenv.Must(t, err)
			fixture.LogOnFailure(t, "helmlatch", install.Logs)
			path := cluster.Kubectl(ctx, "", "get", "validatingwebhookconfiguration", "helmlatch", "-o", "jsonpath={.webhooks[0]..path}")
			if path.Stdout != "/validate" {
				t.Fatalf("the path to start from is %s%s", path.Stdout, path.Stderr)
			}

			testenv.Must(t, install.Apply(ctx, c.to))
			testenv.Must(t, install.AddReplicas(ctx, c.to))
			first := awaitElections(t, cluster, install, 1)
			underWrites(t, cluster, func() { testenv.Must(t, install.Apply(ctx, c.to)) })
			if now := webhookOf(t, cluster); now.Validate != first.Validate || !strings.HasPrefix(now.Validate, "/validate/") {
				t.Errorf("the next upgrade took the path from %s to %s", first.Validate, now.Validate)
			}
			testenv.Must(t, install.Remove(ctx))
		})
	}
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
