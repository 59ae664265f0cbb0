package chart

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
)

func TestADependencyIsPrivateIfItsHelmRepositoryIs(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(t.TempDir(), "config.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	hiding, refusing := charttest.Start(), charttest.Start()
	defer hiding.Close()
	defer refusing.Close()
	refusing.Private.Store(true)
	r, offline := newRenderer(t, Options{}), newRenderer(t, Options{Fetch: fetch.Options{Offline: true}})
	for _, url := range []string{hiding.OCI, hiding.URL, refusing.OCI, refusing.URL} {
		c := cluster{chart: folder("Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: far, version: 1.0.0, repository: %q}]}", url))}
		for spec, want := range map[string]string{
			`{url: "URL/", secretRef: {name: login}}`:      "unchecked",
			`{url: "${REGISTRY}"}`:                         "unchecked",
			`{url: "URL"}`:                                 "chart/spec/chart",
			`{url: "URL/other", secretRef: {name: login}}`: "chart/spec/chart",
		} {
			c.manifests = []*inventory.Object{{JSON: toJSON(t, "spec: "+strings.Replace(spec, "URL", url, 1))}}
			if got := verdict(install(t, r, "", c), nil); got != want {
				t.Errorf("at %s, beside %s: got %q, want %q", url, spec, got, want)
			}
		}
		if notices := install(t, offline, "", c).Notices; len(notices) != 1 || notices[0].Fix != "run once without --offline" {
			t.Errorf("offline: %v", notices)
		}
	}
}

func TestAnArtifactHasItsChartInAFolder(t *testing.T) {
	r := newRenderer(t, Options{})
	metadata := &fstest.MapFile{Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")}
	for _, c := range []struct {
		files fstest.MapFS
		want  string
	}{
		{fstest.MapFS{"web/Chart.yaml": metadata}, ""},
		{fstest.MapFS{"Chart.yaml": metadata}, "chartRef/name"},
		{fstest.MapFS{"web/Chart.yaml": metadata, "values.yaml": {}}, "chartRef/name"},
	} {
		if got := verdict(install(t, r, "chartRef: {kind: ExternalArtifact, name: web}", cluster{chart: source{Files: &c.files}}), nil); got != c.want {
			t.Errorf("%v: got %q, want %q", c.files, got, c.want)
		}
	}
}

func TestAClusterVersionKeepsItsSuffix(t *testing.T) {
	r := newRenderer(t, Options{KubeVersion: "v1.33.2-gke.100"})
	needing := func(versions string) result {
		return r.render(t.Context(), folder(
			"Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: %q}", versions),
			"templates/a.yaml", configMap("{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }}")), release(t, ""), r.BareAPIs())
	}
	wantValue(t, needing(">=1.30.0-0"), "v1.33.2-gke.100 33")
	wantFault(t, needing(">=1.30.0"), fault.KubeVersionRefused, "1.33.2-gke.100")
}

func TestValuesFilesNeedAValuesYAMLToReplace(t *testing.T) {
	s := charttest.Start(charttest.New("web", "1.0.0", "prod.yaml", "a: b"))
	defer s.Close()
	r := newRenderer(t, Options{})
	local, remote := folder("../prod.yaml", "a: b"), source{Remote: fetch.Ref{URL: s.URL, Chart: "web"}}
	for _, from := range []source{local, remote} {
		from.ValuesFiles = []string{"prod.yaml"}
		wantFault(t, r.render(t.Context(), from, release(t, ""), r.BareAPIs()), fault.BadValuesFile, "no values.yaml")
		from.ValuesFiles = []string{"./values.yaml"}
		if failure := r.render(t.Context(), from, release(t, ""), r.BareAPIs()).Fault; failure != nil {
			t.Errorf("%s with values.yaml alone: %v", from, failure)
		}
	}
}

func TestALongFailureKeepsItsTemplateAndItsCause(t *testing.T) {
	r := newRenderer(t, Options{})
	got := r.render(t.Context(), folder("templates/a.yaml", `{{ fail (print (repeat 2000 "é") " the cause") }}`), release(t, ""), r.BareAPIs())
	wantFault(t, got, fault.ValuesRefused, "templates/a.yaml")
	wantFault(t, got, fault.ValuesRefused, "éé...éé")
	wantFault(t, got, fault.ValuesRefused, "the cause")
}
