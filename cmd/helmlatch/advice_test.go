package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func releaseYAML(name, spec string) string {
	return fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: %q, namespace: shop}\n"+
		"spec: {interval: 1h, chart: {spec: {chart: c, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}, %s}\n", name, spec)
}

func kustomizationYAML(name, path, source, spec string) string {
	kind, sourceName, _ := strings.Cut(source, "/")
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec: {interval: 1h, prune: true, path: %q, sourceRef: {kind: %s, name: %s}, %s}\n", name, path, kind, sourceName, spec)
}

func sourceYAML(source string) string {
	kind, name, _ := strings.Cut(source, "/")
	return fmt.Sprintf("---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n", kind, name)
}

// advised joins the entries that a text advises for one key of .helmlatch.yaml.
func advised(text, key string) string {
	var entries []string
	brackets := "[]"
	for _, match := range regexp.MustCompile("`"+key+": (.)([^`]*)(.)`").FindAllStringSubmatch(text, -1) {
		entries, brackets = append(entries, match[2]), match[1]+match[3]
	}
	return key + ": " + brackets[:1] + strings.Join(entries, ", ") + brackets[1:] + "\n"
}

type checkJSON struct {
	Clusters []struct {
		Path     string
		Releases int
	}
	Findings  []struct{ Fix string }
	Unreached []string
}

func checkWith(t *testing.T, dir, config string) (testenv.Result, checkJSON) {
	t.Helper()
	writeFiles(t, dir, map[string]string{".helmlatch.yaml": config})
	got := shell(t, dir, "helmlatch check --fail-on warning -o json")
	var r checkJSON
	if err := json.Unmarshal([]byte(got.Stdout), &r); err != nil {
		t.Fatalf("with %s: %v\n%s", config, err, got.Stderr)
	}
	return got, r
}

func TestAdviceAcceptsEachKindOfIncompleteInput(t *testing.T) {
	const own, outside = "GitRepository/flux-system", "postBuild: {substituteFrom: [{kind: Secret, name: outside}]}"
	const crds = "https://example.invalid/crds/"
	kinds := map[string]map[string]string{
		"remote component":   {"apps/kustomization.yaml": "resources: [web.yaml]\ncomponents: ['github.com/acme/x//y?ref=v1', " + crds + "a, " + crds + "b, " + crds + "c, " + crds + "d]"},
		"other source":       {"clusters/prod/more.yaml": kustomizationYAML("team", "./deploy", "GitRepository/team", "") + sourceYAML("GitRepository/team")},
		"variable in a path": {"clusters/prod/more.yaml": kustomizationYAML("zone", "./zones/${ZONE}", own, "")},
		"variable in a name": {
			"clusters/prod/more.yaml": kustomizationYAML("more", "./more", own, outside),
			"more/a.yaml":             releaseYAML("db-${COLOUR}", ""), "more/b.yaml": releaseYAML("b", "dependsOn: [{name: db-blue}]"),
		},
		"variable in a dependency": {
			"clusters/prod/more.yaml": kustomizationYAML("more", "./more", own, outside), "more/a.yaml": releaseYAML("a", `dependsOn: [{name: "${DB}"}]`),
		},
		"unset variables": {
			"clusters/prod/more.yaml": kustomizationYAML("more", "./more", own, "postBuild: {substitute: {A: a}}"),
			"more/a.yaml":             releaseYAML("a", `values: {b: "${B}", c: "${C}"}`),
		},
		"encrypted value": {"apps/a.yaml": releaseYAML("a", `dependsOn: [{name: "ENC[AES256_GCM,data:x,type:str]"}]`)},
		"skipped object":  {"apps/a.yaml": strings.Replace(releaseYAML("a", ""), "shop}", "shop, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}", 1)},
		"defined twice":   {"clusters/prod/web.yaml": releaseYAML("web", "dependsOn: []")},
		"ResourceSet inputs": {"apps/set.yaml": "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: previews, namespace: shop}\n" +
			"spec: {inputsFrom: [{name: pulls}], resources: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: p, namespace: shop}}]}"},
		"namespace labels": {"apps/policy.yaml": "apiVersion: helmlatch.io/v1\nkind: HelmReleasePolicy\nmetadata: {name: p}\n" +
			"spec: {match: {namespaceSelector: {matchLabels: {a: b}}}, rules: {missing-dependency: {action: warn}}}"},
		"link": {},
	}
	for kind, files := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			writeFiles(t, dir, map[string]string{"clusters/prod/sync.yaml": kustomizationYAML("apps", "./apps", own, ""), "apps/web.yaml": releaseYAML("web", "")})
			if writeFiles(t, dir, files); len(files) == 0 {
				testenv.Must(t, os.Symlink("gone.yaml", filepath.Join(dir, "apps", "link.yaml")))
			}
			got, r := checkWith(t, dir, "")
			fixes := ""
			for _, f := range r.Findings {
				fixes += f.Fix
			}
			config := advised(fixes, "accept")
			if got.Code != 1 || !strings.Contains(config, "input") {
				t.Fatalf("want a warning with advice, got %s", got.Stdout)
			}
			if got, _ = checkWith(t, dir, config); got.Code != 0 {
				t.Errorf("with %s: exit code %d\n%s%s", config, got.Code, got.Stdout, got.Stderr)
			}
		})
	}
}

func TestAdviceWhenNothingWasChecked(t *testing.T) {
	pushed := func(source string, more map[string]string) string {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{
			"kube/clusters/desk/sync.yaml": kustomizationYAML("base", "./operators", source, "") + sourceYAML(source), "kube/base/operators/web.yaml": releaseYAML("web", ""),
		})
		writeFiles(t, dir, more)
		return dir
	}
	dir := pushed("OCIRepository/base", nil)
	got, r := checkWith(t, dir, "")
	if got.Code != 2 || len(r.Unreached) != 1 || advised(r.Findings[0].Fix, "sources") != advised(got.Stderr, "sources") {
		t.Fatalf("want no verdict, got exit code %d\n%s%s", got.Code, got.Stdout, got.Stderr)
	}
	if after, r := checkWith(t, dir, advised(got.Stderr, "sources")); after.Code != 0 || r.Clusters[0].Releases != 1 || len(r.Unreached) != 0 {
		t.Errorf("with the source: exit code %d\n%s%s", after.Code, after.Stdout, after.Stderr)
	}
	if after, r := checkWith(t, dir, advised(got.Stderr, "exclude")+advised(r.Findings[0].Fix, "accept")); after.Code != 0 || r.Clusters[0].Path != "kube/clusters/desk" {
		t.Errorf("with the files excluded: exit code %d\n%s%s", after.Code, after.Stdout, after.Stderr)
	}

	for why, dir := range map[string]string{
		"another branch has the same paths": pushed("GitRepository/base", nil),
		"two folders fit":                   pushed("OCIRepository/base", map[string]string{"old/operators/web.yaml": releaseYAML("web", "")}),
	} {
		if got, _ := checkWith(t, dir, ""); got.Code != 2 || !strings.HasSuffix(advised(got.Stderr, "sources"), ": DIR}\n") {
			t.Errorf("%s, so want no guess, got exit code %d\n%s", why, got.Code, got.Stderr)
		}
	}

	got, _ = checkWith(t, pushed("OCIRepository/base", map[string]string{
		"kube/clusters/desk/team.yaml": kustomizationYAML("team", "./deploy", "OCIRepository/team", "") + sourceYAML("OCIRepository/team"),
	}), "")
	if want := `sources: {OCIRepository/flux-system/base: "kube/base", OCIRepository/flux-system/team: DIR}`; !strings.Contains(got.Stderr, want) {
		t.Errorf("want every absent source, as in %s, got\n%s", want, got.Stderr)
	}
}
