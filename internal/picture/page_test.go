//go:build browser

package picture

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/policy"
)

// seen describes the page as its reader sees it, from computed styles.
const seen = `(() => {
  const name = (key) => document.getElementById(key).dataset.id.split("/")[1];
  const lit = (selector) => [...document.querySelectorAll(selector)].filter((e) => {
    const style = getComputedStyle(e);
    return style.display !== "none" && style.opacity === "1";
  });
  const panels = lit("aside").map((e) => e.querySelector("h3").textContent);
  return [lit(".release").map((e) => name(e.id)), lit(".arrow").map((e) => name(e.dataset.from) + "->" + name(e.dataset.to)), panels]
    .map((list) => list.join(" ")).join(" | ").trim();
})()`

func TestPageHighlightsNeighbours(t *testing.T) {
	b := startBrowser(t)
	b.open(write(t, "html", Options{}, cluster(t, "web->api web->db api->db db-backup->db db cache")))
	const atRest = "db api db-backup web cache | api->db db-backup->db web->api |"
	escape := func() { b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": "Escape"}) }
	search := func(text string) func() {
		return func() {
			escape()
			b.click("#search")
			b.call("Input.insertText", params{"text": text})
		}
	}
	click := func(selector string) func() { return func() { b.click(selector) } }
	for _, step := range []struct {
		name string
		do   func()
		want string
	}{
		{"at first, implied edges are hidden", func() {}, atRest},
		{"a click lights both directions", click(`[data-id="apps/api"]`), "db api web | api->db web->api | apps/api"},
		{"the panel leads to a neighbour, with its implied edges", click("aside:not([hidden]) ul:last-of-type button"), "db api web | web->api web->db | apps/web"},
		{"a click beside the releases clears", click("h2"), atRest},
		{"a part of a name finds the release", search("BACK"), "db db-backup | db-backup->db | apps/db-backup"},
		{"a whole name wins", search("db"), "db api db-backup web | api->db db-backup->db web->db | apps/db"},
		{"no match dims nothing", search("zzz"), atRest},
		{"the switch shows implied edges", click("#implied"), "db api db-backup web cache | api->db db-backup->db web->api web->db |"},
	} {
		step.do()
		if got := b.text(seen); got != step.want {
			t.Fatalf("%s:\n got %q\nwant %q", step.name, got, step.want)
		}
	}
}

func TestPageHighlightsThroughAKustomization(t *testing.T) {
	b := startBrowser(t)
	b.open(write(t, "html", Options{}, layered(t, "a b x y z", "Infra=a,b;wait Apps=x,y,z;after=Infra")))
	b.click(`[data-id="apps/x"]`)
	if got, want := b.text(seen), "a b x Infra | x->Infra Infra->a Infra->b | apps/x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if panel := b.text(`document.querySelector("aside:not([hidden])").innerText`); !strings.Contains(panel, "via apps/Apps → apps/Infra") {
		t.Errorf("the panel lacks the way:\n%s", panel)
	}
}

func TestPageShowsMarkupAsText(t *testing.T) {
	const markup = `"'></title></svg></script><script>window.ran=1</script><img src=x onerror="window.ran=1">`
	odd := graph.ID{Namespace: markup, Name: markup}
	b := startBrowser(t)
	b.open(write(t, "html", Options{}, Cluster{Path: markup, Releases: []Release{
		{ID: odd, Wave: 1, Version: markup, Faults: []policy.Finding{{Rule: markup, Message: "fault " + markup}}, Live: rollout.Status{Phase: rollout.Pending, Reason: "live " + markup}},
		{ID: graph.ID{Namespace: "apps", Name: "web"}, Wave: 2, Needs: []Need{{ID: odd, Range: markup, Via: []graph.Ref{{Kind: markup, ID: odd}}}}},
	}}))
	b.click(".release")

	if got := b.text(`[typeof window.ran, document.scripts.length, document.images.length].join()`); got != "undefined,1,0" {
		t.Errorf("ran, scripts, images = %s", got)
	}
	panel := b.text(`document.querySelector("aside:not([hidden])").innerText`)
	for _, want := range []string{odd.String(), "fault " + markup, "live " + markup, "apps/web " + markup} {
		if !strings.Contains(panel, want) {
			t.Errorf("the panel lacks %q:\n%s", want, panel)
		}
	}
}
