//go:build browser

package picture

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/rollout"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/policy"
)

var update = flag.Bool("update", false, "draw docs/images/graph.png again")

// shop is a cluster in which the upgrade of a database was rolled back.
func shop(t *testing.T) Cluster {
	t.Helper()
	const cause = "pre-upgrade hook migrate failed"
	states := []rt.State{
		rt.Installed("cert-manager", "1.18.2"),
		rt.Installed("storage", "2.7.0"),
		rt.Installed("ingress", "4.13.0").Needs("cert-manager >=1.16"),
		rt.Installed("redis", "21.2.0").Needs("storage"),
		rt.Installed("postgres", "15.4.0").Needs("storage").Ask("16.1.0").Start().Fail(cause).RollBack().GiveUp(),
		rt.Installed("monitoring", "3.2.0").Needs("ingress", "storage"),
		rt.Installed("search", "8.1.0").Needs("redis").Ask("8.2.0").Start(),
		rt.Installed("api", "2.3.1").Ask("3.0.0").Needs("postgres >=16", "redis", "storage").Hold("postgres"),
		rt.Installed("worker", "2.3.1").Ask("3.0.0").Needs("api 3.x", "redis").Hold("api"),
		rt.Installed("web", "1.8.0").Ask("2.0.0").Needs("api >=3.0.0", "ingress", "search").Hold("api"),
	}
	var objects []graph.Object
	for _, state := range states {
		o, err := flux.Decode(rt.JSON(t, state, rt.Namespace), rt.Namespace)
		must(t, err)
		objects = append(objects, o.Node)
	}
	g := graph.New(objects...)
	live := rollout.NewSnapshot(rt.Of(t, states...), rollout.Question{})
	c := New(Input{Path: "production", Graph: g, Live: live, Findings: policy.Check(policy.Input{Graph: g})})
	must(t, live.Err())
	return c
}

func TestPageShowsLiveState(t *testing.T) {
	b := startBrowser(t)
	b.call("Emulation.setDeviceMetricsOverride", params{"width": 884, "height": 340, "deviceScaleFactor": 2, "mobile": false})
	b.open(write(t, "html", Options{}, shop(t)))
	for tone, want := range map[string]string{
		broken: "postgres", busy: "api search web worker", healthy: "cert-manager ingress monitoring redis storage",
	} {
		if got := b.text(`[...document.querySelectorAll(".release.` + tone + ` .name")].map((e) => e.textContent).sort().join(" ")`); got != want {
			t.Errorf("%s are %q, want %q", tone, got, want)
		}
	}
	if *update {
		must(t, os.WriteFile("../../docs/images/graph.png", b.call("Page.captureScreenshot", nil).Data, 0o600))
	}

	b.click(`[data-id="apps/web"]`)
	const want = "web needs api >=3.0.0; api needs postgres >=16; postgres runs 15.4.0 because its upgrade to 16.1.0 was rolled back"
	if panel := b.text(`document.querySelector("aside:not([hidden])").innerText`); !strings.Contains(panel, want) {
		t.Errorf("the panel lacks %q:\n%s", want, panel)
	}
}
