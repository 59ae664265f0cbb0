package rules

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mitchellh/go-wordwrap"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	manualPath = "../../docs/rules.md"
	// exampleStart ends the prose of a rule's section. All from there on is generated.
	exampleStart = "\n```yaml\n"
)

func readManual(t *testing.T) string {
	t.Helper()
	manual, err := os.ReadFile(manualPath)
	testenv.Must(t, err)
	return string(manual)
}

func TestEveryRuleIsDocumented(t *testing.T) {
	manual := readManual(t)
	prose := strings.Join(strings.Fields(strings.ReplaceAll(manual, "`", "")), " ")
	for _, r := range policy.Rules() {
		if !strings.Contains(prose, "### "+r.ID+" "+r.Explanation) {
			t.Errorf("docs/rules.md has no section on %s that says: %s", r.ID, r.Explanation)
		}
		if row := fmt.Sprintf("\n| [`%[1]s`](#%[1]s) | %s | %s |", r.ID, r.Direct, r.Batch); !strings.Contains(manual, strings.ReplaceAll(row, "  ", " ")) {
			t.Errorf("the table in docs/rules.md has no row that starts %s", row)
		}
	}
}

func TestEveryRuleShowsItsFixture(t *testing.T) {
	manual, fixtures := readManual(t), loadFixtures(t)
	generated := manual
	for _, r := range policy.Rules() {
		_, section, _ := strings.Cut(generated, "\n### "+r.ID+"\n")
		section, _, _ = strings.Cut(section, "\n##")
		prose, _, _ := strings.Cut(section, exampleStart)
		generated = strings.Replace(generated, "### "+r.ID+"\n"+section, "### "+r.ID+"\n"+prose+exampleStart+exampleOf(t, fixtures, r.ID), 1)
	}
	if *update {
		testenv.Must(t, os.WriteFile(manualPath, []byte(generated), 0o644))
	} else if diff := cmp.Diff(manual, generated); diff != "" {
		t.Errorf("docs/rules.md (-has +should have):\n%s", diff)
	}
}

// exampleOf shows testdata/<rule>.example.txtar, or else testdata/<rule>.txtar.
func exampleOf(t *testing.T, fixtures []*fixture, rule string) string {
	t.Helper()
	for _, name := range []string{rule + ".example", rule} {
		if i := slices.IndexFunc(fixtures, func(f *fixture) bool { return f.name == name }); i >= 0 {
			caption, answer := fixtures[i].answer(t)
			return fmt.Sprintf("%s```\n\n%s:\n\n```text\n%s\n```\n", fixtures[i].input(), caption, wordwrap.WrapString(answer, 120))
		}
	}
	t.Fatalf("there is no testdata/%s.txtar", rule)
	return ""
}

func (f *fixture) input() string {
	var parts []string
	for _, s := range []struct{ section, caption string }{
		{"former", "Old policy"}, {"policy", "Policy"}, {"stored", "Stored"}, {"write", "Written"}, {"delete", "Deleted"},
	} {
		if text := f.text(s.section); text != "" {
			parts = append(parts, "# "+s.caption+"\n"+text)
		}
	}
	for _, file := range f.charts() {
		if path.Base(file.Name) != "Chart.yaml" {
			parts = append(parts, "# "+file.Name+"\n"+string(file.Data))
		}
	}
	for _, file := range f.edited() {
		parts = append(parts, "# "+file.Name+", edited\n"+string(file.Data))
	}
	return strings.Join(parts, "---\n")
}

var subject = regexp.MustCompile(`(?m)^(error|warning) on \S+ \S+: `)

// answer returns the first recorded answer that has the fixture's rule, and who gave it. It ends at the
// rule's name, since the section's prose has the advice.
func (f *fixture) answer(t *testing.T) (caption, answer string) {
	t.Helper()
	check, upToRule := "check", regexp.MustCompile(`(?s)^.*?\[`+f.rule+`[^]]*]`)
	if len(f.charts()) > 0 {
		check += " --charts"
	}
	for _, s := range []struct{ section, caption string }{
		{"direct", "The webhook answers"}, {"check", "`" + check + "` reports"},
		{"base", "`" + check + " --base` reports"}, {"live", "`check --cluster` reports"},
	} {
		if text := upToRule.FindString(f.text(s.section)); text != "" {
			return s.caption, subject.ReplaceAllString(text, "$1: ")
		}
	}
	t.Fatalf("%s does not show its rule", f.path)
	return "", ""
}
