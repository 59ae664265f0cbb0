package commands_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	testenv.Must(t, err)
	return string(text)
}

// documented returns a page's nth block of a language.
func documented(t *testing.T, page, language string, n int) string {
	t.Helper()
	return regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readPage(t, page), -1)[n][1]
}

func TestDocumentedGate(t *testing.T) {
	gate := strings.TrimSuffix(documented(t, "upgrades.md", "yaml", 1), "...\n")
	fixture.WantText(t, run(t, 0, documented(t, "upgrades.md", "yaml", 0), "stamp").Stdout, gate)
}

func TestDocumentedRanges(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| `([>^0-9].*?)` \\| (.*) \\| (.*) \\|$").FindAllStringSubmatch(readPage(t, "upgrades.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the table of ranges is missing")
	}
	for _, row := range rows {
		constraints, err := semver.NewConstraint(row[1])
		testenv.Must(t, err)
		for column, want := range map[int]bool{2: true, 3: false} {
			for version := range strings.SplitSeq(strings.ReplaceAll(row[column], "`", ""), ", ") {
				if constraints.Check(semver.MustParse(version)) != want {
					t.Errorf("%s in %s is %t", version, row[1], !want)
				}
			}
		}
	}
}

func TestDocumentedDelete(t *testing.T) {
	suite.WithHelmlatch(t)
	testenv.Must(t, suite.Kubectl(t.Context(), "", "apply", "--server-side", "--field-manager=kustomize-controller", "-k", "../../examples/releases").Err())
	command, session, _ := strings.Cut(documented(t, "upgrades.md", "console", 0), "\n")
	result := run(t, 0, "y\n", strings.Fields(command)[2:]...)
	if want := strings.Replace(session, strings.TrimSuffix(result.Stderr, "\n")+"y\n", "", 1); result.Stdout != want {
		t.Errorf("got:\n%s%s\nwant:\n%s", result.Stdout, result.Stderr, session)
	}
}

func TestDocumentedDrift(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	_, hunk, _ := strings.Cut(documented(t, "drift.md", "diff", 0), "\n@@")
	fixture.WantText(t, n.CLI(1, "drift", n.file(podinfo("world2"))).Stdout, hunk)

	n.apply(podinfo("world2"))
	n.observe("world2", 1)
	n.storeRevision(deployment("podinfo-template", "world"))
	n.install(deployment("podinfo-template", "world"))
	got := "$ helmlatch drift\n" + strings.ReplaceAll(n.CLI(1, "drift").Stdout, n.Name, "apps")
	if want := documented(t, "drift.md", "console", 0); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDocumentedConflictOfASecondApplier(t *testing.T) {
	suite.WithHelmlatch(t)
	n := newNamespace(t)
	n.apply(stampable...)
	manifest := fixture.Manifests(n.Name, stampable[0])
	fixture.WantText(t, suite.Kubectl(t.Context(), manifest, "apply", "--server-side", "-f-").Stderr, "conflict", ".spec.dependsOn")
	testenv.Must(t, suite.Kubectl(t.Context(), manifest, "apply", "--server-side", "--force-conflicts", "-f-").Err())
	n.WantDependsOn("api", "db", "db ^1")
}
