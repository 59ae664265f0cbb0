package report

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/policy"
)

// bump upgrades releases in ten waves, each of which needs all of the one before. The last release is uninstalled.
func bump(clusters, releases int, name string) *Report {
	r := &Report{Result: check.Result{Base: "main"}}
	ids := make([]graph.ID, releases)
	for i := range ids {
		ids[i] = graph.ID{Namespace: "observability", Name: fmt.Sprint("r", i, name)}
	}
	for c := range clusters {
		cluster := fmt.Sprint("clusters/", name, c)
		r.Clusters = append(r.Clusters, check.Summary{Path: cluster, Releases: releases, Complete: true})
		for i, id := range ids {
			wave := 1 + i*10/releases
			later := ids[wave*releases/10:]
			change := plan.Change{ID: id, Before: id, Action: plan.Upgrade, From: "10.20.30", To: "10.21.0", Wave: wave, Dependents: later[:min(len(later), 1000)]}
			if i == releases-1 {
				change = plan.Change{ID: id, Action: plan.Uninstall, From: name}
			}
			f := missing(cluster)
			f.Message, f.Fix, f.Position.File = fmt.Sprint(id, " ", name), name, name
			object := graph.Ref{Kind: graph.Kind(name), ID: id}
			r.Changes, r.Findings = append(r.Changes, check.Change{Change: change, Cluster: cluster}), append(r.Findings, f)
			r.Objects = append(r.Objects, check.ObjectChange{Cluster: cluster, Object: object, Owner: graph.Ref{Kind: graph.KindRelease, ID: id}, Deleted: i%2 == 0})
		}
	}
	return r
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, c := range []struct {
		clusters, releases int
		name               string
		whole              bool
	}{
		{3, 100, "-kube-prometheus-stack", true},
		{1, 1500, "", false},
		{200, 10, "", true},
		{2, 100, strings.Repeat("`|é ", 600), false},
	} {
		got := written(t, bump(c.clusters, c.releases, c.name), "markdown")
		if len(got) > 64_000 || strings.Count(got, "-->") > 300 || !strings.Contains(got, "**uninstall**") {
			t.Errorf("%d releases: %d bytes and %d arrows, or the uninstall is cut", c.releases, len(got), strings.Count(got, "-->"))
		}
		if rows := strings.Count(got, "| upgrade |"); c.whole != (rows == c.releases-1) {
			t.Errorf("%d releases: %d upgrades are listed", c.releases, rows)
		} else if !c.whole && !strings.Contains(got, fmt.Sprintf("And %d more, which", c.releases-1-rows)) {
			t.Errorf("%d releases: those left out are not counted", c.releases)
		}
		if c.whole && (strings.Count(got, "```mermaid") != 1 || strings.Contains(got, "Not all of it fits")) {
			t.Errorf("%d releases: want one whole picture:\n%s", c.releases, got)
		}
	}
}

func TestTextCutsTheHarmlessChanges(t *testing.T) {
	_, got, _ := strings.Cut(written(t, bump(3, 100, ""), "text"), "\nplan: ")
	if strings.Count(got, "\n") != 17 || !regexp.MustCompile(`(?s)^1 uninstall, 99 upgrades,.* uninstall +observability/r99 +in 3 clusters\n  and 85 more`).MatchString(got) {
		t.Error(got)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"db's chart-name (15.x), 3 more":  "db's chart-name (`15.x`), 3 more",
		"@all #1 GH-1 :tada: www.a.b a@b": "`@all` `#1` `GH-1` `:tada`: `www.a.b` `a@b`",
		"<img src=x> [a](b) *c* $d$ &lt;": "`<img` `src=x>` `[a](b`) `*c*` `$d$` `&lt`;",
		"a`b ``\n/close\n# h \\ \x1b":     "`` a`b `` ``` `` ``` `/close` `#` h `\\` `\\x1b`",
	} {
		if got := sentence(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got, want := tableRow(code(`1 || a\|b`)), "| `1 \\|\\| a\\ \\|b` |\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	r := bump(2, 10, " @all <b>\n/close")
	r.Base = "@all"
	outsideCode := regexp.MustCompile("(?s)```mermaid\n.*?\n```|`[^`\n]+`").ReplaceAllString(written(t, r, "markdown"), "")
	if found := regexp.MustCompile(`.*(@all|<b>|/close).*`).FindString(outsideCode); found != "" {
		t.Error(found)
	}
}

func TestMarkdownLeavesOutWhatAChartSaysOfAValue(t *testing.T) {
	r := bump(1, 10, "")
	r.Findings[0].Rule, r.Findings[0].Message = policy.RenderFailed, "at '/password': 'hunter' does not match pattern '^x$'"
	if got := written(t, r, "markdown"); strings.Contains(got, "hunter") || !strings.Contains(got, "`render-failed`: HelmRelease `apps/web`: the chart") {
		t.Error(got)
	}
}

func TestMarkdownShowsNoSecretAndNoLineOfAFile(t *testing.T) {
	const token = "zq7wv+9k2xj4mp8rt"
	r := bump(1, 20, "-"+token)
	r.Clusters[0].Path, r.Secrets, r.NoVerdict = "prod", secret.Of(token), errors.New("nothing of "+token)
	for i := range r.Changes {
		r.Changes[i].Cluster, r.Objects[i].Cluster, r.Findings[i].Cluster, r.Findings[i].Position.File = "prod", "prod", "prod", "a.yaml"
	}
	got := written(t, r, "markdown")
	if strings.Contains(got, "zq7wv") || strings.Contains(got, "name: bd") || !strings.HasPrefix(got, "## helmlatch: no verdict") || !strings.Contains(got, "```mermaid") {
		t.Error(got)
	}
}
