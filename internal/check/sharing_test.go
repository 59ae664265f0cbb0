package check_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/history"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestSharingBuildsChangesNoFinding(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	var all strings.Builder
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Chdir(t.TempDir())
			g := generator{rand.New(rand.NewPCG(seed, 0))}
			before := g.repository()
			commit(t, nil, before)
			commit(t, before, g.change(before))

			shared, unshared := verdicts(t, build.NewCache(nil)), verdicts(t, &build.Cache{})
			for i := range min(len(shared), len(unshared)) {
				if shared[i] != unshared[i] {
					t.Fatalf("shared:   %s\nunshared: %s", shared[i], unshared[i])
				}
			}
			if len(shared) != len(unshared) {
				t.Fatalf("%d lines shared, %d unshared", len(shared), len(unshared))
			}
			all.WriteString(strings.Join(shared, "\n"))
		})
	}
	for _, rule := range []string{"cycle", "missing-dependency", "build-failed", "incomplete-input"} {
		if !strings.Contains(all.String(), fmt.Sprintf("Rule:%q", rule)) {
			t.Errorf("no generated repository has a finding of %s", rule)
		}
	}
}

// verdicts lists the findings and objects of both commits, and the findings of the step between them.
func verdicts(t *testing.T, cache *build.Cache) (lines []string) {
	t.Helper()
	o := repo.Options{Cache: cache}
	rendered, err := repo.Load(t.Context(), nil, o)
	testenv.Must(t, err)
	now := rendered
	earlier, err := history.Base(t.Context(), "HEAD~1", nil, o)
	testenv.Must(t, err)
	defer earlier.Close()
	before := earlier.Clusters
	judge := func(c, base *repo.Cluster) {
		summary, findings := check.Judge(c, check.Options{Base: base})
		lines = append(lines, fmt.Sprintf("%#v", summary))
		for _, f := range findings {
			lines = append(lines, fmt.Sprintf("%#v", f))
		}
	}
	for _, c := range slices.Concat(now, before) {
		judge(c, nil)
		for object := range c.Inventory.Manifests() {
			lines = append(lines, fmt.Sprintf("%s %#v", object.Whole(), object.Locate("/spec/dependsOn/0/name")))
		}
	}
	for _, c := range now {
		base, _ := history.BaseOf(c, before)
		judge(c, base)
	}
	return lines
}

type files map[string]string

func commit(t *testing.T, before, after files) {
	t.Helper()
	for name := range before {
		testenv.Must(t, os.Remove(name))
	}
	for name, text := range after {
		testenv.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testenv.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	for _, args := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -q --allow-empty -m test"} {
		testenv.Must(t, exec.CommandContext(t.Context(), "git", strings.Fields(args)...).Run())
	}
}

// generator draws from few choices, so that builds are often the same and often nearly so.
type generator struct{ *rand.Rand }

func (g generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) dependency() string { return g.one("a", "b", "c", "absent", "${NEEDS}") }

func (g generator) release(name string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: apps}
spec:
  interval: 1m
  chart: {spec: {chart: app, version: %s, sourceRef: {kind: HelmRepository, name: charts}}}
  dependsOn:
    - name: %s
`, name, g.one("1.0.0", "2.0.0", "${VERSION:=3.0.0}"), g.dependency())
}

func (g generator) patch() string {
	return fmt.Sprintf("[{op: add, path: /spec/dependsOn/0, value: {name: %q}}]", g.dependency())
}

func (g generator) repository() files {
	f := files{
		"component/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: patch.yaml, target: {kind: HelmRelease}}]\n",
		"component/patch.yaml":         g.patch(),
		"settings/kustomization.yaml":  "configMapGenerator: [{name: settings, namespace: flux-system, envs: [settings.env], options: {disableNameSuffixHash: true}}]\n",
		"settings/settings.env":        "NEEDS=" + g.one("a", "b", "absent"),
	}
	patch := g.patch()
	for _, app := range []string{"a", "b", "c"} {
		f["base/"+app+"/release.yaml"] = g.release(app)
		f["base/"+app+"/kustomization.yaml"] = "resources: [release.yaml]\n"
		f["overlay/"+app+"/patch.yaml"] = g.release(app)
		f["overlay/"+app+"/kustomization.yaml"] = fmt.Sprintf("resources: [../../base/%s%s]\n", app, g.one("", "", "", ", 'git::ssh://git.invalid/base'")) +
			g.one("", "components: [../../component]\n") + g.one("", "patches: [{path: patch.yaml}]\n")
		f["loose/"+app+"/release.yaml"] = g.release(app)
		f["loose/"+app+"/"+g.one("more.yaml", "other.yaml")] = g.release(g.one("absent", app+"2"))
	}
	if g.IntN(8) == 0 {
		f["loose/a/twice.yaml"] = g.release("a")
	}
	for _, cluster := range []string{"dev", "prod", "test"} {
		add := func(name, path, more string) {
			f["clusters/"+cluster+"/"+name+".yaml"] = fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  interval: 1m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./%s
%s`, name, path, more)
		}
		add("settings", "settings", "")
		for _, app := range []string{"a", "b", "c"} {
			add(app, g.one("overlay/", "overlay/", "loose/")+app, g.one(
				"", "", "  targetNamespace: other\n", "  components: [../../component]\n  ignoreMissingComponents: true\n",
				"  patches: [{target: {kind: HelmRelease}, patch: '"+patch+"'}]\n",
			)+g.one("", "  postBuild: {substitute: {NEEDS: "+g.one("a", "c")+"}}\n", "  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}\n"))
		}
	}
	return f
}

// change rewrites, adds, moves the lines of, breaks, ignores or removes a few files.
func (g generator) change(before files) files {
	after, other := maps.Clone(before), g.repository()
	for range 1 + g.IntN(5) {
		switch name := g.one(slices.Sorted(maps.Keys(other))...); g.IntN(8) {
		case 0:
			delete(after, name)
		case 1:
			after[name] += "\n\tbroken: ["
		case 2:
			after[".sourceignore"] += "/" + name + "\n"
		case 3, 4:
			after[name] = "# Moved down.\n" + after[name]
		default:
			after[name] = other[name]
		}
	}
	return after
}
