package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	testenv.Must(t, err)
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`[^\w\n -]`)
	for _, page := range append(pages, "../../README.md", "../../examples/README.md") {
		text, err := os.ReadFile(page)
		testenv.Must(t, err)
		if name := strings.TrimPrefix(page, "../../"); strings.HasPrefix(name, "docs/") && !strings.Contains(projectFile(t, "README.md"), "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" {
				linked, _ := os.ReadFile(target)
				anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(linked)), ""), " ", "-")
				if !strings.Contains(anchors, "\n-"+match[2][1:]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, match[2])
				}
			}
		}
	}
}

func TestTheDocumentedPoliciesBite(t *testing.T) {
	documented := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(projectFile(t, "docs/policy.md"))[1]
	const releases = `
{apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {environment: production}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db, namespace: team-b, labels: {tier: dev}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: team-a}
spec: {chart: {spec: {version: 1.x}}, dependsOn: [{name: db, namespace: team-b}]}
`
	for policy, rules := range map[string]string{
		documented: "cross-namespace",
		projectFile(t, "examples/policies/multi-tenancy.yaml"):     "cross-namespace own-service-account",
		projectFile(t, "examples/policies/strict-production.yaml"): "require-pinned-version require-constraint no-prod-on-dev",
	} {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{"policy.yaml": policy, "releases.yaml": releases})
		got := shell(t, dir, "helmlatch check releases.yaml --policy policy.yaml")
		for rule := range strings.FieldsSeq(rules) {
			if got.Code != 1 || !strings.Contains(got.Stdout, "["+rule+"]") {
				t.Errorf("no %s: %v", rule, got.Err())
			}
		}
	}
}
