package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
)

// checkout makes a repository in a home folder the working directory.
func checkout(t *testing.T, text string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, dir := range []string{"far", "home/.kube", "home/team", "home/repo/.git", "home/repo/clusters/prod", "home/repo/policies", "home/repo/linked", "home/repo/archive/old", "home/repo/team"} {
		testenv.Must(t, os.MkdirAll(dir, 0o700))
	}
	t.Chdir("home/repo")
	testenv.Must(t, os.Symlink("../../../far", "linked/out"))
	testenv.Must(t, os.WriteFile(FileName, []byte(text), 0o600))
}

const everyKey = `# A comment.
---
clusters: [clusters\prod]
root: .
exclude: [./archive/**]
sources: {GitRepository/apps/team: team}
vars: {VERSION: 1.30, ENABLED: yes, ID: 007, EMPTY: }
policies: [policies/]
strictSubstitution: false
accept:
  - {input: "https://example.com/gauge/**", reason: holds only CRDs}
charts:
  kubeVersion: 1.30
  providedAPIs: [external-secrets.io]
  mirrors: {"oci://charts.example.com": "oci://mirror.example.com/charts"}
`

func TestEveryKeyIsReadAsWrittenFromAnyFolder(t *testing.T) {
	want := Settings{
		Clusters: []string{"prod"}, Root: "..", Exclude: []string{"archive/**"}, Sources: map[string]string{"GitRepository/apps/team": "../team"},
		Vars: map[string]string{"VERSION": "1.30", "ENABLED": "yes", "ID": "007", "EMPTY": ""}, Policies: []string{"../policies"},
		StrictSubstitution: new(false), Accept: []Acceptance{{Input: "https://example.com/gauge/**", Reason: "holds only CRDs"}},
		Charts: Charts{"1.30", []string{"external-secrets.io"}, map[string]string{"oci://charts.example.com": "oci://mirror.example.com/charts"}},
	}
	windows := "\uFEFF" + strings.ReplaceAll(everyKey, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows)
	testenv.Must(t, err)
	for _, text := range []string{everyKey, windows, wide, "---\n---\n" + everyKey + "---\n"} {
		checkout(t, text)
		t.Chdir("clusters")
		f, err := Find("prod", Flags{})
		testenv.Must(t, err)
		if diff := cmp.Diff(want, f.Settings, cmpopts.IgnoreUnexported(Acceptance{})); diff != "" || len(f.Absent)+len(f.IdleExcludes()) > 0 {
			t.Error(diff, f.Absent, f.IdleExcludes())
		}
		if !f.Excludes("../archive/old/web.yaml") || f.Excludes("archive/web.yaml") {
			t.Error("a glob must start at the file's folder")
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"root: .\ncluster: [a]":                     `.helmlatch.yaml:2:1: unknown key "cluster": did you mean clusters?`,
		"charts: {kubeversion: 1.30.0}":             `:1:10: charts: unknown key "kubeversion": did you mean kubeVersion?`,
		"charts: {fetch: true}":                     `unknown key "fetch": the keys are kubeVersion, providedAPIs, mirrors`,
		"accept: []\naccept: []":                    `:2:1: the key "accept" appears twice: join this one with that on line 1`,
		"clusters: clusters/prod":                   ":1:11: clusters: want a list",
		"accept: [URL]":                             "accept[0]: want a map with the keys input, reason",
		"accept: [{input: A}]":                      "accept[0].reason: say why",
		"accept: [{input: '**', reason: all}]":      "accept[0].input: name a URL",
		"exclude:\n-\n":                             "exclude[0]: the entry is empty",
		"exclude: ['a/[']":                          "is not a valid glob",
		"exclude: [../**]":                          "want a glob below",
		"exclude: [attic/**]":                       ":1:11: exclude[0]: attic/** matches no file",
		"strictSubstitution: maybe":                 "want true or false",
		"vars: {A-B: c}":                            "vars.A-B: a variable's name",
		"vars: {A: [b]}":                            "vars.A: want text",
		"sources: {team: ../team}":                  "want Kind/namespace/name",
		"charts: {kubeVersion: latest}":             "is not a version",
		"charts: {providedAPIs: [a.io/v1]}":         "is not an API group",
		"charts: {mirrors: {'oci://a': 'file:/b'}}": "want oci://",
		"root: .\n---\nroot: .":                     ":3:1: the file has a second YAML document",
		"- a":                                       ":1:1: want a map",
		"clusters: [clusters/prd]":                  ":1:12: clusters[0]: clusters/prd does not exist: did you mean clusters/prod?",
		"root: nowhere":                             "root: nowhere does not exist",
		"root: ..":                                  "leads outside",
		"clusters: [../team]":                       "leads outside",
		"clusters: [linked/out]":                    "leads outside",
		"policies: [.git]":                          "leads outside",
		"policies: [linked]":                        "the link linked/out leads outside",
		"sources: {Bucket/a/b: ../team}":            "pass --source Bucket/a/b=../team",
		"sources: {Bucket/a/b: .GIT}":               "leads outside",
		"exclude: [.git]":                           "matches no file",
		"sources: {Bucket/a/b: ..}":                 "leads outside",
		"sources: {Bucket/a/b: ../.kube}":           "leads outside",
		"sources: {Bucket/a/b: ../../far}":          "leads outside",
		"sources: {Bucket/a/b: linked/out}":         "leads outside",
		"#" + strings.Repeat(" ", maxSize):          "larger than the limit",
	} {
		checkout(t, text)
		f, err := Find(".", Flags{})
		if err == nil {
			err = errors.Join(slices.Concat(f.Absent, f.Unread, f.IdleExcludes())...)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyTheRepositorysOwnFileIsFound(t *testing.T) {
	checkout(t, "root: .")
	testenv.Must(t, os.Rename(FileName, filepath.Join("..", FileName)))
	if f, err := Find("clusters/prod", Flags{}); err != nil || f.Exists || f.Name != FileName {
		t.Errorf("above the checkout: got %+v, %v", f, err)
	}
	testenv.Must(t, os.Symlink(filepath.Join("..", FileName), FileName))
	if _, err := Find(".", Flags{}); err == nil {
		t.Error("a link out of the checkout was read")
	}
}

func TestEachInputIsAcceptedOnItsOwn(t *testing.T) {
	checkout(t, `accept:
- {input: "https://example.com/a/*", reason: r}
- {input: "https://example.com/b//c?ref=v1", reason: r}
- {input: "${ENV}", reason: r}
- {input: STALE, reason: r}`)
	f, err := Find(".", Flags{})
	testenv.Must(t, err)
	inputs := []string{"https://example.com/a/x.yaml", "https://example.com/a/b/x.yaml", "https://example.com/b//c?ref=v1", "ENV", "ENV2"}
	if diff := cmp.Diff([]string{"https://example.com/a/b/x.yaml", "ENV2"}, f.Unaccepted(policy.Finding{Lacks: inputs})); diff != "" {
		t.Error(diff)
	}
	if idle := f.IdleAccepts([]policy.Finding{{Lacks: inputs}}, nil, false); len(idle) != 1 || !strings.HasPrefix(idle[0].Error(), ".helmlatch.yaml:5:11: accept[3].input: STALE") {
		t.Errorf("got the idle entries %v", idle)
	}
	if f.Accepts(policy.Finding{Rule: policy.BuildFailed, Lacks: []string{"ENV"}}) {
		t.Error("a failure was accepted")
	}
}
