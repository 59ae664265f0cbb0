//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// cachedRepository has one Kustomization, and one release whose chart fails if its value is bad. more replaces or adds files.
func cachedRepository(t *testing.T, kustomization, release string, more map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"clusters/prod/sync.yaml": kustomizationYAML("apps", "./apps", "GitRepository/flux-system", kustomization),
		"apps/release.yaml":       releaseYAML("web", release),
		"c/Chart.yaml":            "{apiVersion: v2, name: c, version: 1.0.0}",
		"c/templates/secret.yaml": `{{ if eq .Values.v "bad" }}{{ fail "refused" }}{{ end }}` + secretYAML("made", "stringData: {v: '{{ .Values.v }}'}"),
	})
	writeFiles(t, dir, more)
	return dir
}

func entries(dir, kind string) []string {
	names, _ := filepath.Glob(filepath.Join(dir, kind, "*"))
	return names
}

func TestNothingThatBefallsTheCacheChangesAVerdict(t *testing.T) {
	const check = `helmlatch check --charts --offline --cache-dir "$CACHE"`
	dir := cachedRepository(t, "", "values: {v: bad}", nil)
	want := shell(t, dir, check+" --no-cache", "CACHE="+t.TempDir())
	if want.Code != 1 || !strings.Contains(want.Stdout, "refused") {
		t.Fatal(want.Err())
	}
	const fill, each = check + " > /dev/null 2>&1 || true\n", `for f in "$CACHE"/*/*.sealed; do `
	for name, before := range map[string]string{
		"warm":           fill,
		"runs at once":   "for i in 1 2 3; do " + check + " > /dev/null 2>&1 & done\n",
		"killed":         "for s in 0.05 0.1 0.15 0.2; do " + check + " > /dev/null 2>&1 & sleep $s; kill -9 $! || true; wait; done 2> /dev/null\n",
		"full disk":      "ulimit -f 0\n",
		"read-only":      fill + `rm "$CACHE"/builds/*; chmod -R a-w "$CACHE"; trap 'chmod -R u+w "$CACHE"' EXIT` + "\n",
		"not a folder":   `rmdir "$CACHE"; touch "$CACHE"` + "\n",
		"files in place": `touch "$CACHE"/tmp "$CACHE"/builds` + "\n",
		"emptied":        fill + each + `: > "$f"; done` + "\n",
		"overwritten":    fill + each + `printf damage | dd of="$f" bs=1 seek=40 conv=notrunc 2> /dev/null; done` + "\n",
		"swapped":        fill + each + `cp "${last:-$f}" "$f" 2> /dev/null || last=$f; done` + "\n",
		"pipes":          fill + each + `rm "$f"; mkfifo "$f"; done` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := shell(t, dir, before+"code=0; "+check+" || code=$?; wait; exit $code", "CACHE="+t.TempDir()); got.Code != want.Code || got.Stdout != want.Stdout || got.Stderr != want.Stderr {
				t.Errorf("exit code %d\n%s%s", got.Code, got.Stderr, got.Stdout)
			}
		})
	}
}

func TestAnEntryThatGitTracksIsNotTrusted(t *testing.T) {
	s := charttest.Start(charttest.New("web", "1.0.0"))
	defer s.Close()
	dir := cachedRepository(t, "", "", map[string]string{"apps/release.yaml": `
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: default}, spec: {interval: 1h, chartRef: {kind: OCIRepository, name: web}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web, namespace: default}, spec: {interval: 1h, url: "` + s.OCI + `/web", ref: {tag: 1.0.0}}}`})
	const check = "helmlatch check --charts --cache-dir "
	cache := filepath.Join(dir, ".cache")
	testenv.Must(t, shell(t, dir, "git init -q && ln -s .cache link && "+check+".cache").Err())
	s.Publish(charttest.New("web", "1.0.0", "templates/a.yaml", `{{ fail "the real chart" }}`))

	// Reading an old entry makes it new.
	long := time.Now().Add(-72 * time.Hour)
	isRead := func(command string) (testenv.Result, bool) {
		build := entries(cache, "builds")[0]
		testenv.Must(t, os.Chtimes(build, long, long))
		got := shell(t, dir, command)
		return got, must(os.Stat(build)).ModTime().After(long.Add(time.Hour))
	}
	if got, read := isRead(check + ".cache"); got.Code != 0 || !read {
		t.Fatalf("an untracked entry was read: %v, and the run gave %v", read, got.Err())
	}
	for _, command := range []string{"git add .cache && " + check + ".cache", check + "link", "GIT_DIR=/absent " + check + ".cache"} {
		if got, read := isRead(command); read || !strings.Contains(got.Stdout, "the real chart") {
			t.Errorf("%s: a tracked build was read: %v\n%s%s", command, read, got.Stderr, got.Stdout)
		}
	}
}

func TestTheCacheKeepsNothingOfASecretOrOfVar(t *testing.T) {
	const (
		variable, fromSecret = `values: {v: "${V}"}`, "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
		substitutes          = "postBuild: {substitute: {OTHER: x}}"
	)
	vars := secretYAML("vars", "stringData: {V: "+token+"}")
	inShop := strings.Replace(vars, "flux-system", "shop", 1)
	inner := func(spec string) map[string]string {
		return map[string]string{
			"apps/release.yaml":  kustomizationYAML("inner", "./inner", "GitRepository/flux-system", spec),
			"inner/release.yaml": releaseYAML("web", variable),
		}
	}
	for name, c := range map[string]struct {
		kustomization, release, flags string
		files                         map[string]string
		// builds does not count that of sync.yaml.
		builds, renderings int
	}{
		"no secret":               {"", "values: {v: " + token + "}", "", nil, 1, 1},
		"encrypted Secret":        {"decryption: {provider: sops}", "values: {v: x}", "", map[string]string{"apps/s.yaml": secretYAML("s", "stringData: {V: 'ENC[AES256_GCM,data:x,type:str]'}")}, 1, 1},
		"vars of the settings":    {substitutes, variable, "", map[string]string{".helmlatch.yaml": "vars: {V: x}"}, 1, 1},
		"--no-cache":              {"", "values: {v: x}", "--no-cache", nil, -1, 0},
		"the time":                {"", "", "", map[string]string{"c/templates/secret.yaml": secretYAML("made", "stringData: {v: '{{ now }}'}")}, 1, 0},
		"today's date":            {"", "", "", map[string]string{"c/templates/secret.yaml": secretYAML("made", `stringData: {v: '{{ date "2006" .Values.unset }}'}`)}, 1, 0},
		"Secret in a ResourceSet": {"", "values: {v: x}", "", map[string]string{"apps/s.yaml": "{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: s, namespace: shop}, spec: {resources: [{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, stringData: {V: " + token + "}}]}}"}, 0, 1},
		"Secret beside":           {"", "values: {v: x}", "", map[string]string{"apps/s.yaml": vars}, 0, 1},
		"failed beside Secret":    {"", "values: {v: x}", "", map[string]string{"apps/s.yaml": vars, "apps/kustomization.yaml": "resources: [release.yaml, s.yaml, 'git::ssh://git.invalid/a']\npatches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: s}}'}]"}, 0, 1},
		"generated Secret":        {"", "values: {v: x}", "", map[string]string{"apps/kustomization.yaml": "resources: [release.yaml]\nsecretGenerator: [{name: s, namespace: shop, literals: [V=" + token + "]}]"}, 0, 1},
		"valuesFrom":              {"", "valuesFrom: [{kind: Secret, name: vars, valuesKey: V, targetPath: v}]", "", map[string]string{"clusters/prod/s.yaml": inShop}, 1, 0},
		"substituteFrom":          {fromSecret, variable, "", map[string]string{"clusters/prod/s.yaml": vars}, 1, 0},
		"replacement":             {"", "values: {v: x}", "", map[string]string{"apps/s.yaml": strings.Replace(vars, "name: vars", "name: vars, annotations: {config.kubernetes.io/local-config: 'true'}", 1), "apps/kustomization.yaml": "resources: [release.yaml, s.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.V}, targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.values.v]}]}]"}, 0, 0},
		"--var":                   {substitutes, `values: {v: "${V^^}"}`, "--var V=" + token, nil, 1, 0},
		"--var in a patch":        {substitutes, "", "--var V=" + token, inner(`patches: [{target: {kind: HelmRelease}, patch: "- {op: add, path: /spec/values/v, value: ${V}}"}]`), 1, 0},
		"--var handed on":         {substitutes, "", "--var W=" + token, inner(`postBuild: {substitute: {V: "${W}"}}`), 1, 0},
		"--var in a ConfigMap":    {substitutes, "valuesFrom: [{kind: ConfigMap, name: c}]", "--var V=" + token, map[string]string{"apps/c.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: shop}, data: {values.yaml: "v: ${V}"}}`}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			got := shell(t, cachedRepository(t, c.kustomization, c.release, c.files), `git init -q && helmlatch check --charts --offline --cache-dir "$CACHE" `+c.flags, "CACHE="+cache)
			if got.Code != 0 || strings.Contains(got.Stdout, "the chart of") {
				t.Fatal(got.Stdout, got.Stderr)
			}
			builds, renderings := entries(cache, "builds"), entries(cache, "renderings")
			if len(builds)-1 != c.builds || len(renderings) != c.renderings {
				t.Errorf("kept %d builds and %d renderings, want %d and %d", len(builds)-1, len(renderings), c.builds, c.renderings)
			}
			for _, file := range append(builds, renderings...) {
				if strings.Contains(string(must(os.ReadFile(file))), token) {
					t.Errorf("%s holds the value", file)
				}
			}
		})
	}
}
