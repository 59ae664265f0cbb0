package check_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/report"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	chart.ServeWorker()
	os.Exit(m.Run())
}

func TestAWarmRunPrintsWhatOneWithNoCachePrints(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	// One cache serves all seeds, whose repositories are often nearly the same.
	cache, outputs := t.TempDir(), map[string]bool{}
	for seed := range uint64(3) {
		t.Chdir(t.TempDir())
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		now := g.charted()
		commit(t, nil, now)
		for step := range 5 {
			before := now
			now = g.rearrange(g.change(before))
			commit(t, before, now)
			r := check.Request{CacheDir: cache, Base: g.one("", "HEAD~1"), Charts: &fetch.Options{Offline: true}}
			warm := printed(t, r)
			r.NoCache = true
			if diff := cmp.Diff(printed(t, r), warm); diff != "" {
				t.Fatalf("seed %d, step %d (-no cache +warm):\n%s", seed, step, diff)
			}
			outputs[warm] = true
		}
	}
	all := strings.Join(slices.Collect(maps.Keys(outputs)), "")
	for _, rule := range []string{"build-failed", "missing-dependency", "render-failed"} {
		if !strings.Contains(all, rule) || len(outputs) < 10 {
			t.Errorf("%d different outputs, want 10 and one with %s", len(outputs), rule)
		}
	}
	for _, kind := range []string{"builds", "renderings"} {
		if kept, _ := filepath.Glob(filepath.Join(cache, kind, "*")); len(kept) < 10 {
			t.Errorf("only %d %s were kept", len(kept), kind)
		}
	}
}

// notes is a check.Log.
type notes struct{ strings.Builder }

func (n *notes) Note(line string)                { n.WriteString(line + "\n") }
func (*notes) Progress(string, string, int, int) {}
func (*notes) Rendered()                         {}

func printed(t *testing.T, r check.Request) string {
	t.Helper()
	out := &notes{}
	r.Log, r.Secrets = out, &secret.Set{}
	result, err := check.Run(t.Context(), r)
	if err != nil {
		return out.String() + err.Error()
	}
	for _, format := range []string{"json", "markdown"} {
		testenv.Must(t, (&report.Report{Result: *result, Secrets: r.Secrets}).Write(out, format))
	}
	return out.String()
}

// charted adds a release whose chart renders another, from its values, its own files and what the cluster serves.
func (g generator) charted() files {
	f := g.repository()
	maps.Copy(f, g.chart())
	f["clusters/dev/charted.yaml"] = strings.NewReplacer("name: settings", "name: charted", "./settings", "./charted").Replace(f["clusters/dev/settings.yaml"])
	return f
}

func (g generator) chart() files {
	return files{
		"chart/Chart.yaml":  "{apiVersion: v2, name: parent, version: 1.0.0}",
		"chart/values.yaml": "needs: " + g.one("a", "b", "absent", "null"),
		"chart/extra":       g.one("a", "gone"),
		"chart/templates/nested.yaml": strings.Replace(g.release("nested"), "    - name:",
			`    - name: {{ required "no needs" .Values.needs }}
    - name: {{ .Files.Get "extra" | default "none" }}{{ if .Capabilities.APIVersions.Has "example.com/v1" }}-served{{ end }}
    - name:`, 1),
		"charted/crd.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kilns.example.com},
  spec: {group: example.com, names: {kind: Kiln}, versions: [{served: true, name: ` + g.one("v1", "v2") + "}]}}",
		"charted/release.yaml": fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: parent, namespace: apps}, spec: {interval: 1m, values: {%s},
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}}`, g.one("", "needs: c", "needs: null")),
	}
}

// rearrange changes a file of the chart, and adds, renames or copies one, so that absent files and listings count.
func (g generator) rearrange(f files) files {
	chart := g.chart()
	name := g.one(slices.Sorted(maps.Keys(chart))...)
	if f[name] = chart[name]; g.IntN(6) == 0 {
		delete(f, name)
	}
	app := g.one("a", "b", "c")
	switch name := g.one(slices.Sorted(maps.Keys(f))...); g.IntN(4) {
	case 0:
		f[strings.Replace(name, ".yaml", g.one(".yml", "-moved.yaml"), 1)] = f[name]
		delete(f, name)
	case 1:
		f["loose/"+app+"/kustomization.yaml"] = "resources: [release.yaml]\n"
	case 2:
		f["loose/"+app+"/below/added.yaml"] = g.release("absent")
	}
	return f
}
