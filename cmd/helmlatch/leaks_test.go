package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/picture"
	"github.com/helmlatch/helmlatch/internal/report"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// token is a variable's value. other is none, so nothing hides it for being known from there.
const token, other = "zq7wv9k2xj4mp8rt", "y6gh3nb5kd0fs1uw"

func secretYAML(name, rest string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: " + name + ", namespace: flux-system}\n" + rest + "\n"
}

// road is a folder that a Kustomization of its own applies. A file whose text starts with -> is a link.
type road struct {
	files map[string]string
	// spec is more of the Kustomization's, and want is a part of what check says about the road.
	spec, want string
}

func roads() map[string]road {
	const fromSecret, intoGit = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}", "leads into .git"
	kustomization := func(text, want string, more ...string) road {
		r := road{files: map[string]string{"kustomization.yaml": text}, want: want}
		for pair := range slices.Chunk(more, 2) {
			r.files[pair[0]] = pair[1]
		}
		return r
	}
	file := func(text, spec, want string) road { return road{map[string]string{"a.yaml": text}, spec, want} }
	needs := func(name, dependency string) string {
		return releaseYAML(name, `dependsOn: [{name: "`+dependency+`"}]`)
	}
	chart := func(name, spec, want string, more ...string) road {
		r := kustomization("resources: [a.yaml]", want, more...)
		r.files["chart/Chart.yaml"] = "{apiVersion: v2, name: c, version: 1.0.0}"
		r.files["a.yaml"] = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
			"spec: {valuesFrom: [{kind: Secret, name: vars, valuesKey: T, targetPath: t}], chart: {spec: {chart: ./" + name + "/chart, sourceRef: {kind: GitRepository, name: flux-system}, " + spec + "}}}"
		return r
	}
	return map[string]road{
		"generator":   kustomization("configMapGenerator: [{name: c, files: [T=../.git/token.yaml]}]", intoGit),
		"other-case":  kustomization("resources: [.GIT/token.yaml]", intoGit, ".GIT/token.yaml", needs("a", other)),
		"git-file":    kustomization("resources: [sub/.git]", intoGit, "sub/.git", needs("b", other)),
		"patch":       kustomization("patches: [{path: ../.git/token.yaml}]", intoGit),
		"link":        kustomization("resources: [a.yaml]", intoGit, "a.yaml", "->../.git/token.yaml"),
		"folder-link": kustomization("resources: [dir/token.yaml]", intoGit, "dir", "->../.git"),
		"link-out":    kustomization("resources: [a.yaml]", "leads outside", "a.yaml", "->../../outside/token.yaml"),
		"included": file(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: both, namespace: flux-system},
  spec: {include: [{repository: {name: flux-system}, fromPath: .git, toPath: got}]}}
`+kustomizationYAML("got", "./got", "GitRepository/both", ""), "", "included/"),
		"generated": file(`{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux-system},
  spec: {sources: [{alias: r, kind: GitRepository, name: flux-system}], artifacts: [{name: made, copy: [{from: "@r/.git/token.yaml", to: "@artifact/"}]}]}}
`+kustomizationYAML("made", "./", "ExternalArtifact/made", ""), "", intoGit),
		"chart-link":   chart("chart-link", "", "chart-link", "chart/token", "->../../.git/token.yaml", "chart/templates/a.yaml", `{{ fail (.Files.Get "token") }}`),
		"values-files": chart("values-files", "valuesFiles: [.git/token.yaml]", intoGit, "chart/templates/a.yaml", "{{ fail (toJson .Values) }}"),
		"chart-error":  chart("chart-error", "", "bad ***", "chart/templates/a.yaml", `{{ fail (print "bad " .Values.t " " (substr 3 11 .Values.t | upper)) }}`),
		"chart-secret": chart("chart-secret", "", "unknown anchor", "chart/templates/a.yaml", secretYAML("i", "stringData:\n  p: *"+other)),
		"chart-name":   chart("chart-name", "", "shop/c-***", "chart/templates/a.yaml", strings.ReplaceAll(needs("nested", "c-{{ .Values.t }}"), `"nested"`, "nested")),

		"unparsed": file(secretYAML("a", "stringData:\n  p: "+other+": x"), "", "invalid YAML"),
		"anchor":   file(secretYAML("b", "stringData:\n  p: *"+other), "", "unknown anchor"),
		"tag":      file(secretYAML("c", "stringData:\n  p: !!int "+other), "", "tag/"),
		"nameless": file("{apiVersion: v1, kind: Secret, stringData: {p: "+other+"}}", "", "no metadata.name"),
		"dollar":   file(secretYAML("d", "stringData: {p: 'a${"+other+" x'}"), fromSecret, "in Secret d failed"),
		"literal":  kustomization("secretGenerator: [{name: s, literals: [a=x"+other+", "+other+"]}]", "invalid literal"),
		"twice":    kustomization("secretGenerator: [{name: s, literals: [a="+other+"], literals: []}]", "twice/"),
		"env":      kustomization("secretGenerator: [{name: s, envs: [e]}]", "line has invalid utf8", "e", "a=\xff"+other),
		"env-lines": {map[string]string{"kustomization.yaml": "namespace: flux-system\nresources: [a.yaml]\nsecretGenerator: [{name: lines, envs: [e], options: {disableNameSuffixHash: true}}]", "e": "KEY=x\n0" + other + "\n",
			"a.yaml": kustomizationYAML("lines", "./prod", "GitRepository/flux-system", "postBuild: {substituteFrom: [{kind: Secret, name: lines}]}")}, "", "a key of Secret flux-system/lines is not"},
		"cut-off":   file(secretYAML("h", "stringData:\n  a: |\n---\n    p: "+other+": x"), "", "invalid YAML"),
		"listed":    kustomization("resources: [a.yaml]\nsecretGenerator: [{name: s, files: [a.yaml]}]", "it has no kind", "a.yaml", "p: "+other),
		"set":       file("apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: s, namespace: shop}\nspec: {resources: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: 'a<< "+other+" >>'}}]}", "", "not defined"),
		"patched":   kustomization("resources: [a.yaml]\npatches: [{target: {kind: Secret}, patch: '- {op: add, path: /data/p, value: "+other+"'}]", "kustomize failed", "a.yaml", secretYAML("e", "")),
		"no-target": kustomization("patches: [{path: a.yaml}]", "kustomize failed", "a.yaml", secretYAML("f", "stringData: {p: "+other+"}")),
		"post-renderer": file(releaseYAML("post", "postRenderers: [{kustomize: {patches: [{target: {kind: Secret}, patch: '- {op: add, path: /data/p, value: *"+other+"}'}, "+
			"{patch: '{kind: Secret, stringData: {p: "+other+"}}'}, {target: {kind: Secret}, patch: '- {op: ad, path: /data/p, value: "+other+"}'}]}}]"), "", "invalid-post-renderer"),
		"replaced": kustomization("resources: [a.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.p}, targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.dependsOn.0.name]}]}]",
			"shop/replaced depends on shop/***", "a.yaml", needs("replaced", "x")+secretYAML("g", "stringData: {p: "+token[8:]+token[:8]+"}")),

		"name":     file(needs("name-${T}", "${T##*x}"), fromSecret, "shop/name-*** depends on shop/***"),
		"cut":      file(needs("cut", "a-${T:0:4}-${T:4:4}"), fromSecret, "shop/cut depends on shop/***"),
		"upper":    file(needs("upper", "${T^^}"), fromSecret, "upper/"),
		"no-yaml":  file(releaseYAML("no-yaml", `values: {a: "${STAR}"}`), fromSecret, "unknown anchor"),
		"range":    file(strings.Replace(needs("range", "cut"), "shop}", `shop, annotations: {helmlatch.io/depends-on: '[{name: cut, version: "${T}"}]'}}`, 1), fromSecret, "range/"),
		"handed":   {map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": kustomizationYAML("inner", "./handed/on", "GitRepository/flux-system", `postBuild: {substitute: {U: "${T}"}}`), "on/a.yaml": needs("handed", "b-${U:11:5}")}, fromSecret, "shop/b-***"},
		"prod":     file(releaseYAML("web-${ENV}", `dependsOn: [{name: prod-1}], suspend: "${ON}", maxHistory: "${ONE}", values: {a: "${ENV}", b: "${RULE}"}`), fromSecret, "shop/web-*** depends on shop/prod-1, which does not exist [missing-dependency]"),
		"remote":   kustomization("resources: ['https://me:"+other+"@example.invalid/a?ref=v1']", "https://***@example.invalid/a?ref=v1"),
		"as-user":  kustomization("resources: ['https://"+other+"@example.invalid/b?token="+other+"']", "https://***@example.invalid/b?token=***"),
		"repo-url": file("apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: r, namespace: shop}\nspec: {url: 'https://me:"+other+"@example.invalid'}\n---\n"+strings.Replace(releaseYAML("r", ""), "1.0.0", "1.0.0, sourceRef: {kind: HelmRepository, name: r}", 1), "", "repo-url/"),
	}
}

// leakyCheckout returns a repository with the token in its .git, beside it, and in its Secrets.
func leakyCheckout(t *testing.T, roads map[string]road) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "repo")
	stolen := releaseYAML("stolen", "dependsOn: [{name: "+other+"}]") + "t: " + other + ": x\n"
	writeFiles(t, dir, map[string]string{"../outside/token.yaml": stolen, ".git/token.yaml": stolen})
	testenv.Must(t, os.Symlink("../outside", filepath.Join(dir, "out")))
	testenv.Must(t, os.Symlink(".git/token.yaml", filepath.Join(dir, "in.yaml")))
	sync := secretYAML("vars", "stringData: {T: "+token+", STAR: '*"+token+"', ENV: prod, ONE: '1', 'ON': 'true', RULE: missing-dependency}")
	for _, name := range slices.Sorted(maps.Keys(roads)) {
		sync += kustomizationYAML(name, "./"+name, "GitRepository/flux-system", roads[name].spec)
		for file, text := range roads[name].files {
			file = filepath.Join(name, file)
			writeFiles(t, dir, map[string]string{file: text})
			if target, isLink := strings.CutPrefix(text, "->"); isLink {
				testenv.Must(t, os.Remove(filepath.Join(dir, file)))
				testenv.Must(t, os.Symlink(target, filepath.Join(dir, file)))
			}
		}
	}
	writeFiles(t, dir, map[string]string{"clusters/prod/sync.yaml": sync})
	if got := shell(t, dir, "git init -q . && git add clusters && git commit -qm first"); got.Code != 0 {
		t.Fatal(got.Stderr)
	}
	return dir
}

func requireNoToken(t *testing.T, command string, got testenv.Result) {
	t.Helper()
	for line := range strings.Lines(strings.ToLower(got.Stdout + got.Stderr)) {
		for i := 0; i+4 <= len(token); i++ {
			if strings.Contains(line, token[i:i+4]) || strings.Contains(line, other[i:i+4]) {
				t.Errorf("%s prints %.400s", command, line)
				break
			}
		}
	}
}

func TestNoRoadLeadsATokenIntoAnyFormat(t *testing.T) {
	dir := leakyCheckout(t, roads())
	commands := map[string]int{"check --base HEAD": 1, "check --base HEAD -o markdown": 1, "graph --base HEAD -o mermaid": 0, "fix --rule require-constraint": 1}
	for _, format := range report.Formats() {
		commands["check -o "+format] = 1
	}
	for _, format := range picture.Formats() {
		commands["graph -o "+format] = 0
	}
	for command, code := range commands {
		got := shell(t, dir, "helmlatch "+command+" --charts --offline --cache-dir ../cache --source GitRepository/flux-system/both=.")
		requireNoToken(t, command, got)
		if got.Code != code || strings.HasSuffix(command, "json") && !json.Valid([]byte(got.Stdout)) {
			t.Errorf("%s: exit code %d\n%s%s", command, got.Code, got.Stdout, got.Stderr)
		}
		if command != "check -o text" {
			continue
		}
		findings := strings.Split(got.Stdout, "\n\n")
		for name, r := range roads() {
			if !slices.ContainsFunc(findings, func(f string) bool { return strings.HasPrefix(f, name+"/") && strings.Contains(f, r.want) }) {
				t.Errorf("%s: no finding has %q", name, r.want)
			}
		}
		if t.Failed() {
			t.Log(got.Stdout)
		}
	}
}

func TestNoArgumentLeadsIntoGitOrOutOfTheCheckout(t *testing.T) {
	dir := leakyCheckout(t, map[string]road{"prod": roads()["prod"]})
	for _, command := range []string{
		"check in.yaml", "check .git/token.yaml", "check out", "check out/token.yaml", "check --root out", "check --source GitRepository/a/b=out",
		"check --policy in.yaml", "check --policy out", "check --config in.yaml", "check --charts --offline --cache-dir out",
		"fix --rule require-constraint in.yaml", "stamp in.yaml", "stamp --write out/token.yaml",
	} {
		got := shell(t, dir, "helmlatch "+command)
		requireNoToken(t, command, got)
		if got.Code != 2 || !strings.Contains(got.Stderr, "leads into .git") && !strings.Contains(got.Stderr, "leads outside the checkout") {
			t.Errorf("%s: exit code %d: %s", command, got.Code, got.Stderr)
		}
	}
}

func TestADiffBesideASecretLeavesItOutAndApplies(t *testing.T) {
	dir := t.TempDir()
	beside := "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: " + token + "}}\n---\n"
	release := func(name, dependsOn string) string {
		return "metadata:\n  name: " + name + "\n  namespace: shop\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n" +
			"spec: {dependsOn: [" + dependsOn + "], chart: {spec: {chart: c, version: 1.0.0}}}\n"
	}
	writeFiles(t, dir, map[string]string{"a.yaml": release("db", "") + beside + release("web", "{name: db}") + beside + release("api", "{name: db}")})
	got := shell(t, dir, "git init -q . && helmlatch fix --rule require-constraint --generic-charts a.yaml | tee ../diff && git apply ../diff && grep -c '\\^1' a.yaml")
	requireNoToken(t, "fix", got)
	if got.Code != 0 || !strings.HasSuffix(got.Stdout, "\n2\n") {
		t.Errorf("exit code %d\n%s%s", got.Code, got.Stdout, got.Stderr)
	}
}
