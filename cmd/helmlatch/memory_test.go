// The race detector takes several times the memory that these tests allow.
//go:build linux && !race

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
)

// checkInLittleMemory runs check on the files, and holds its peak and that of its workers to a cap.
func checkInLittleMemory(t *testing.T, files map[string]string, args ...string) string {
	t.Helper()
	const maxPeakMiB = 500
	cmd := exec.CommandContext(t.Context(), "helmlatch", append([]string{"check", "."}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	writeFiles(t, cmd.Dir, files)
	out, _ := cmd.CombinedOutput()
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > maxPeakMiB {
		t.Errorf("the peak is %d MiB", peak)
	}
	return string(out)
}

// chartServer serves one index and one archive, and returns the manifests of a release of that chart.
func chartServer(t *testing.T, index func(io.Writer), chart charttest.Chart) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			index(w)
		} else {
			_, _ = w.Write(chart.Archive())
		}
	}))
	t.Cleanup(server.Close)
	return "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts, namespace: apps}\nspec: {interval: 1h, url: " + server.URL + "}\n---\n" + plainRelease
}

const (
	smallIndex   = "apiVersion: v1\nentries:\n  web:\n  - version: 1.0.0\n    urls: [web.tgz]\n"
	plainRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: apps}
spec:
  interval: 1h
  chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
`
	appsSync = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
`
)

func resourceSet(template string) string {
	return fmt.Sprintf("apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: set, namespace: apps}\nspec: {resourcesTemplate: %q}\n", template)
}

func TestAliasesAreBoundedOverAllDocuments(t *testing.T) {
	object := plainRelease + "  a: [&a " + strings.Repeat("x", 10_000) + strings.Repeat(", *a", 90) + "]\n---\n"
	out := checkInLittleMemory(t, map[string]string{"clusters/a/set.yaml": resourceSet("<< range 2000 >>" + object + "<< end >>")})
	if !strings.Contains(out, "aliases expand the file") {
		t.Errorf("got %.600s", out)
	}
}

func TestCostlyYAMLIsRefusedByName(t *testing.T) {
	aliases := "a0: &a0 [x, x]"
	for i := range 40 {
		aliases += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	for want, costly := range map[string]string{
		"more than the limit of 20 times": "{" + strings.Repeat("a: b, ", 8000) + "}",
		"aliases expand":                  "{" + aliases + "}",
		"deeper than the limit":           strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
	} {
		object := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: apps}\ndata: " + costly + "\n"
		refused := func(name string, files map[string]string, args ...string) {
			t.Helper()
			if out := checkInLittleMemory(t, files, args...); !strings.Contains(out, want) || !strings.Contains(out, name) {
				t.Errorf("%s: want %q, got %.600s", name, want, out)
			}
		}
		const resources = "resources: [web.yaml]\n"
		refused("web.yaml", map[string]string{"kustomization.yaml": resources, "web.yaml": plainRelease + "  values: " + costly})
		refused("patch.yaml", map[string]string{"kustomization.yaml": resources + "patches: [{path: patch.yaml}]", "web.yaml": plainRelease, "patch.yaml": object})
		refused("kustomization.yaml", map[string]string{"kustomization.yaml": resources + "commonLabels: " + costly, "web.yaml": plainRelease})
		refused(".helmlatch.yaml", map[string]string{".helmlatch.yaml": "sources: " + costly, "web.yaml": plainRelease})
		refused("policy.yaml", map[string]string{"web.yaml": plainRelease, "policy.yaml": "apiVersion: helmlatch.io/v1\nkind: HelmReleasePolicy\nspec: " + costly}, "--policy", "policy.yaml")
		refused("set.yaml", map[string]string{"clusters/a/set.yaml": resourceSet(object)})
		refused("sync.yaml", map[string]string{"apps/web.yaml": plainRelease, "clusters/a/sync.yaml": appsSync + fmt.Sprintf("  patches: [{patch: %q}]\n", object)})
		refused("web.yaml", map[string]string{
			"apps/web.yaml": plainRelease + "  values:\n    a: ${A}\n", "clusters/a/sync.yaml": appsSync + fmt.Sprintf("  postBuild: {substitute: {A: %q}}\n", costly),
		})

		rendered := func(name, index, more string, chartFiles ...string) {
			t.Helper()
			manifests := chartServer(t, func(w io.Writer) { fmt.Fprint(w, index) }, charttest.New("web", "1.0.0", chartFiles...))
			refused(name, map[string]string{"web.yaml": manifests + more}, "--charts")
		}
		rendered("index.yaml", smallIndex+"  - "+costly, "")
		for _, name := range []string{"Chart.yaml", "values.yaml", "templates/a.yaml", "crds/a.yaml"} {
			rendered(name, smallIndex, "", name, object)
		}
		rendered("patches[0]", smallIndex, fmt.Sprintf("  postRenderers: [{kustomize: {patches: [{patch: %q}]}}]\n", object))
		rendered("ConfigMap/v", smallIndex, "  valuesFrom: [{kind: ConfigMap, name: v}]\n---\n"+
			fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v, namespace: apps}\ndata: {values.yaml: %q}\n", object))
	}
}

func TestTheLargestIndexIsReadInLittleMemory(t *testing.T) {
	manifests := chartServer(t, func(w io.Writer) {
		fmt.Fprint(w, strings.TrimSuffix(smallIndex, "  - version: 1.0.0\n    urls: [web.tgz]\n"))
		for i, size := 0, 0; size < 49<<20; i++ {
			n, err := fmt.Fprintf(w, "  - name: web\n    digest: %064x\n    keywords: [a, b]\n    urls:\n    - web-%[1]d.tgz\n    version: 0.%[1]d.0\n", i)
			if size += n; err != nil {
				return
			}
		}
		fmt.Fprint(w, "  - version: 1.0.0\n    urls: [web.tgz]\n")
	}, charttest.New("web", "1.0.0", "templates/a.yaml", `{{ fail "it was rendered" }}`))
	if out := checkInLittleMemory(t, map[string]string{"web.yaml": manifests}, "--charts"); !strings.Contains(out, "it was rendered") {
		t.Errorf("got %s", out)
	}
}
