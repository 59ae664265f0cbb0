//go:build !unit

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func wantRequests(t *testing.T, w *wire, want ...string) {
	t.Helper()
	if got := w.take(); !slices.Equal(got, want) {
		t.Fatalf("got the requests %v, want %v", got, want)
	}
}

// withAndWithoutStreaming tells each test the requests that load a kind.
func withAndWithoutStreaming(t *testing.T, test func(t *testing.T, w *wire, load []string)) {
	t.Run("streamed", func(t *testing.T) { test(t, &wire{}, []string{"stream"}) })
	t.Run("listed", func(t *testing.T) { test(t, &wire{noStreaming: true}, []string{"list", "watch"}) })
}

func TestAJudgementThatNeverEndsHoldsUpNothing(t *testing.T) {
	n := newNamespace(t)
	n.create("db")
	c := follow(t, &wire{})
	in := c.View().Input()
	n.create("web")
	n.delete("db")
	n.await(c, "web")
	testenv.Must(t, n.holds(c.View().Input().Graph, "web"))
	testenv.Must(t, n.holds(in.Graph, "db"))
}

func TestAWatchThatEndsIsResumedWithNoGap(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, w *wire, load []string) {
		n := newNamespace(t)
		n.create("db")
		c := follow(t, w)
		testenv.Must(t, n.holds(c.Snapshot().Graph, "db"))
		n.create("api")
		n.await(c, "api", "db")
		wantRequests(t, w, load...)

		resume := make(chan struct{})
		w.answerWith(func(*http.Request) int { <-resume; return 0 })
		w.endWatches()
		n.create("web")
		n.delete("db")
		awaitCurrent(t, c, false) // A renewal that hangs is a broken watch.
		close(resume)
		n.await(c, "api", "web")
		awaitCurrent(t, c, true)
		wantRequests(t, w, "watch")
	})
}

func TestABrokenWatchCatchesUp(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, w *wire, _ []string) {
		for _, code := range []int{http.StatusGone, http.StatusTooManyRequests, http.StatusBadGateway} {
			t.Run(fmt.Sprint(code), func(t *testing.T) {
				w := &wire{noStreaming: w.noStreaming}
				n := newNamespace(t)
				n.create("api", "db")
				c := follow(t, w)
				unchanged := c.Get(n.ref("api"))
				w.answerWith(func(*http.Request) int { return code })
				w.endWatches()
				awaitCurrent(t, c, false)
				n.create("web")
				n.delete("db")
				w.answer.Store(nil)
				awaitCurrent(t, c, true)
				n.await(c, "api", "web")
				if c.Get(n.ref("api")) != unchanged {
					t.Error("a release that did not change is held twice")
				}
			})
		}
	})
}

func TestAStaleViewReadsLiveOrSaysSo(t *testing.T) {
	n, w := newNamespace(t), &wire{}
	n.create("db")
	c := follow(t, w)
	refreshed := func() *View {
		view := c.View()
		view.Refresh(t.Context())
		return view
	}
	w.take()
	if stale := refreshed().Stale(); stale != "" {
		t.Fatalf("a current view says %q", stale)
	}
	wantRequests(t, w)

	w.answerWith(func(r *http.Request) int {
		if verbOf(r) == "list" {
			return 0
		}
		return http.StatusTooManyRequests
	})
	w.endWatches()
	awaitCurrent(t, c, false)
	n.create("web")
	n.delete("db")
	view := refreshed()
	testenv.Must(t, n.holds(view.Input().Graph, "web"))
	if view.Stale() != "" {
		t.Errorf("a view that was read live says %q", view.Stale())
	}
	testenv.Must(t, n.holds(c.Snapshot().Graph, "db"))

	w.answerWith(func(*http.Request) int { return http.StatusTooManyRequests })
	fixture.WantText(t, refreshed().Stale(), "stale", "HelmRelease")
}

func TestARestartOfTheAPIServerIsNoticedAndOutlived(t *testing.T) {
	n := newNamespace(t)
	n.create("db")
	c := follow(t, &wire{})
	restarted := make(chan error, 1)
	go func() { restarted <- api.RestartAPIServer() }()
	awaitCurrent(t, c, false)
	testenv.Must(t, <-restarted)
	testenv.Eventually(t, func() error {
		return testenv.Apply(t.Context(), api.Admin, fixture.Manifests(n.Name, fixture.Release{Name: "web"}))
	})
	n.await(c, "db", "web")
	awaitCurrent(t, c, true)
}

const chartCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmcharts.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  names: {kind: HelmChart, plural: helmcharts}
  scope: Namespaced
  versions:
  - {name: v1, served: %t, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: v1beta2, served: %t, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestACRDMayComeChangeAndGo(t *testing.T) {
	n := newNamespace(t)
	deleteCRD := func() {
		testenv.Must(t, api.Kubectl(t.Context(), "", "delete", "crd", "helmcharts.source.toolkit.fluxcd.io").Err())
	}
	deleteCRD()
	c := follow(t, &wire{})
	for i, version := range []string{"v1beta2", "v1"} {
		testenv.Must(t, api.Kubectl(t.Context(), fmt.Sprintf(chartCRD, version == "v1", version != "v1"), "apply", "-f", "-").Err())
		chart := fmt.Sprintf(`{"apiVersion": "source.toolkit.fluxcd.io/%s", "kind": "HelmChart", "metadata": {"name": %[1]q}}`, version)
		path := fmt.Sprintf("/apis/source.toolkit.fluxcd.io/%s/namespaces/%s/helmcharts", version, n.Name)
		testenv.Eventually(t, func() error {
			return c.client.rest.Post().AbsPath(path).Body([]byte(chart)).Do(t.Context()).Error()
		})
		awaitCount(t, c, graph.KindHelmChart, i+1)
	}
	deleteCRD()
	awaitCount(t, c, graph.KindHelmChart, 0)
	awaitCurrent(t, c, true)
}

func awaitCount(t *testing.T, c *Cache, kind graph.Kind, want int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := c.Count(kind); got != want {
			return fmt.Errorf("the cache has %d of the kind %s, want %d", got, kind, want)
		}
		return nil
	})
}
