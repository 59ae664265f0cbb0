// These tests run stamp, drift and delete against an API server. No controller
// runs, so a test writes the status and the finalizers that one would.
package commands_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var suite fixture.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m.Run)) }

type namespace struct{ fixture.Namespace }

func newNamespace(t *testing.T) namespace {
	t.Helper()
	return namespace{fixture.NewNamespace(t, suite.Cluster)}
}

// apply writes as Flux does.
func (n namespace) apply(releases ...fixture.Release) {
	n.T.Helper()
	flux, err := suite.As(testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller")
	testenv.Must(n.T, err)
	testenv.Must(n.T, testenv.Apply(n.T.Context(), flux, fixture.Manifests(n.Name, releases...)))
}

func (n namespace) patch(name, patch string) {
	n.T.Helper()
	testenv.Must(n.T, suite.Admin.Patch(n.T.Context(), n.Release(name), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// want checks an output, in which NS stands for the namespace.
func (n namespace) want(got, want string) {
	n.T.Helper()
	if got = strings.ReplaceAll(got, n.Name, "NS"); got != want {
		n.T.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (n namespace) wantAnnotation(name, key, want string) {
	n.T.Helper()
	got, present := n.Release(name).Annotations[key]
	if got != want || present && want == "" {
		n.T.Fatalf("%s of %s is %q, want %q", key, name, got, want)
	}
}

// file saves the releases as manifests.
func (n namespace) file(releases ...fixture.Release) string {
	n.T.Helper()
	path := filepath.Join(n.T.TempDir(), "releases.yaml")
	testenv.Must(n.T, os.WriteFile(path, []byte(fixture.Manifests(n.Name, releases...)), 0o600))
	return path
}

// run runs helmlatch with an input, and with no namespace added.
func run(t *testing.T, wantCode int, stdin string, args ...string) testenv.Result {
	t.Helper()
	cmd := suite.Helmlatch(t, args...)
	cmd.Stdin = strings.NewReader(stdin)
	result := testenv.Run(cmd)
	if result.Code != wantCode {
		t.Fatalf("helmlatch %q: exit code %d, want %d\n%s%s", args, result.Code, wantCode, result.Stdout, result.Stderr)
	}
	return result
}

// tenant returns the flag that makes a command run with only these verbs, on the namespace's releases.
func (n namespace) tenant(verbs string) string {
	n.T.Helper()
	return n.User("{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [" + verbs + "]}")
}

func TestMisuse(t *testing.T) {
	for args, want := range map[string]string{
		"stamp --cluster a.yaml":    "cannot be combined",
		"stamp --cluster -o json":   "print no manifests",
		"stamp -A":                  "needs --cluster",
		"stamp --write":             "needs files",
		"stamp absent.yaml":         "absent.yaml: no such file",
		"stamp .":                   "is a folder",
		"stamp -":                   "no Kubernetes object",
		"drift -":                   "no Flux object",
		"drift -o yaml":             "table, json",
		"drift --context=absent":    "absent",
		"delete":                    "name the releases",
		"delete web --all":          "not both",
		"delete Web":                "not the name of a release",
		"delete web":                "there is no HelmRelease default/web",
		"delete web --timeout=0":    "more than 0",
		"delete --all --namespace=": "is empty",
	} {
		result := run(t, 2, "", strings.Fields(args)...)
		if !strings.Contains(result.Stderr, want) || result.Stdout != "" {
			t.Errorf("%s prints %q and %q, want only an error with %q", args, result.Stdout, result.Stderr, want)
		}
	}
}
