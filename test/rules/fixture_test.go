// Package rules replays one set of fixtures against check, the webhook and the audit.
//
// A fixture is a txtar file named after its rule, with an optional suffix after a dot:
//
//	policy   the spec of a HelmReleasePolicy for its namespaces (optional)
//	former   that spec before the commit, for check --base (optional)
//	stored   what the cluster holds (optional)
//	write    the objects written, or
//	delete   the object deleted
//	direct   admission's answer to a person
//	batch    admission's answer to Flux
//	check    what check finds afterwards, and so the audit
//	live     what only check --cluster and the audit find (optional)
//	base     what check --base finds (optional: a fixture with it is for check alone)
//	charts/  files of charts (optional: a fixture with them is for check --charts alone)
//	edited/  files of charts that the commit edits (optional)
//
// Objects are HelmReleases in the namespace "apps" unless they say otherwise, and
// get the fields that their CRD requires. go test -update rewrites the answers,
// and the examples of docs/rules.md, which show <rule>.example.txtar or else <rule>.txtar.
package rules

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the answers in the fixtures")

type fixture struct {
	name, rule, path string
	archive          *txtar.Archive
	// suffix makes its namespaces, "apps" and "data", its own in the shared cluster.
	suffix string
}

func loadFixtures(t *testing.T) []*fixture {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txtar")
	testenv.Must(t, err)
	var fixtures []*fixture
	for i, path := range paths {
		f := &fixture{path: path, name: strings.TrimSuffix(filepath.Base(path), ".txtar"), suffix: fmt.Sprintf("-n%02d", i)}
		f.rule, _, _ = strings.Cut(f.name, ".")
		f.archive, err = txtar.ParseFile(path)
		testenv.Must(t, err)
		fixtures = append(fixtures, f)
	}
	return fixtures
}

func (f *fixture) file(name string) *txtar.File {
	if i := slices.IndexFunc(f.archive.Files, func(file txtar.File) bool { return file.Name == name }); i >= 0 {
		return &f.archive.Files[i]
	}
	return nil
}

func (f *fixture) text(name string) string {
	if file := f.file(name); file != nil {
		return string(file.Data)
	}
	return ""
}

func (f *fixture) charts() []txtar.File {
	return slices.DeleteFunc(slices.Clone(f.archive.Files), func(file txtar.File) bool { return !strings.HasPrefix(file.Name, "charts/") })
}

func (f *fixture) edited() (files []txtar.File) {
	for _, file := range f.archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "edited/"); ok {
			files = append(files, txtar.File{Name: name, Data: file.Data})
		}
	}
	return files
}

func (f *fixture) namespaces() []string { return []string{"apps" + f.suffix, "data" + f.suffix} }

var namespaceWord = regexp.MustCompile(`\b(apps|data)\b`)

// documents returns a section's objects in full, each as a line of JSON.
func (f *fixture) documents(t *testing.T, section string) []string {
	t.Helper()
	var documents []string
	for text := range strings.SplitSeq(f.text(section), "---\n") {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if section == "policy" || section == "former" {
			text = "kind: HelmReleasePolicy\nspec:\n  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
		own, err := yaml.YAMLToJSON([]byte(text))
		testenv.Must(t, err)
		defaults, err := yaml.YAMLToJSON([]byte(defaultsFor(text)))
		testenv.Must(t, err)
		whole, err := jsonpatch.MergePatch(defaults, own)
		testenv.Must(t, err)
		documents = append(documents, namespaceWord.ReplaceAllString(string(whole), "${1}"+f.suffix))
	}
	return documents
}

func defaultsFor(text string) string {
	switch {
	case strings.HasPrefix(text, "kind: HelmReleasePolicy"):
		return `{apiVersion: helmlatch.io/v1, metadata: {name: apps}, spec: {match: {namespaces: [apps]}}}`
	case strings.HasPrefix(text, "kind: OCIRepository"):
		return `{apiVersion: source.toolkit.fluxcd.io/v1, metadata: {namespace: apps}, spec: {interval: 1h, url: "oci://registry.example/chart"}}`
	case strings.HasPrefix(text, "kind: HelmRepository"):
		return `{apiVersion: source.toolkit.fluxcd.io/v1, metadata: {namespace: apps}, spec: {interval: 1h}}`
	case strings.HasPrefix(text, "kind: HelmChart"):
		return `{apiVersion: source.toolkit.fluxcd.io/v1, metadata: {namespace: apps},
  spec: {interval: 1h, chart: chart, sourceRef: {kind: HelmRepository, name: charts}}}`
	case strings.HasPrefix(text, "kind: Kustomization"):
		return `{apiVersion: kustomize.toolkit.fluxcd.io/v1, metadata: {namespace: apps},
  spec: {interval: 1h, prune: true, path: ./empty, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}`
	case strings.Contains(text, "chart: charts/"):
		return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: apps},
  spec: {interval: 1h, chart: {spec: {sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}}`
	case strings.Contains(text, "chartRef"):
		return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: apps}, spec: {interval: 1h}}`
	}
	return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: apps},
  spec: {interval: 1h, chart: {spec: {chart: chart, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}}}`
}

// after returns what the cluster holds once the write has been made.
func (f *fixture) after(t *testing.T) []string {
	t.Helper()
	changed := slices.Concat(f.documents(t, "write"), f.documents(t, "delete"))
	kept := slices.DeleteFunc(f.documents(t, "stored"), func(stored string) bool {
		return slices.ContainsFunc(changed, func(document string) bool { return identity(t, document) == identity(t, stored) })
	})
	return append(kept, f.documents(t, "write")...)
}

func identity(t *testing.T, document string) string {
	t.Helper()
	objects, err := testenv.Objects(document)
	testenv.Must(t, err)
	return objects[0].GetKind() + " " + objects[0].GetNamespace() + "/" + objects[0].GetName()
}

// want compares lines with a section of the fixture.
func (f *fixture) want(t *testing.T, section string, lines []string) {
	t.Helper()
	var got string
	for _, line := range lines {
		got += strings.ReplaceAll(line, f.suffix, "") + "\n"
	}
	if *update {
		if f.file(section) == nil {
			f.archive.Files = append(f.archive.Files, txtar.File{Name: section})
		}
		f.file(section).Data = []byte(got)
		testenv.Must(t, os.WriteFile(f.path, txtar.Format(f.archive), 0o644))
	}
	if diff := cmp.Diff(f.text(section), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", section, diff)
	}
}
