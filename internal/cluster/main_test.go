//go:build !unit

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var api *testenv.Cluster

func TestMain(m *testing.M) {
	var err error
	// Without its watch cache, the API server streams lists from any version of etcd.
	if api, err = testenv.Start(context.Background(), "watch-cache=false"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := api.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the cluster:", err)
		code = 1
	}
	os.Exit(code)
}

// wire stands between a cache and the API server.
type wire struct {
	next http.RoundTripper
	// noStreaming makes the API server one that cannot stream lists.
	noStreaming bool
	// answer, if set, sees each request for releases first. It gives a status code in the API server's place, or 0.
	answer atomic.Pointer[func(*http.Request) int]

	mu sync.Mutex
	// requests holds "get", "list", "stream" or "watch" for each request for releases that was passed on.
	requests []string
	watches  []*endable
}

func verbOf(r *http.Request) string {
	switch query := r.URL.Query(); {
	case query.Has("sendInitialEvents"):
		return "stream"
	case query.Has("watch"):
		return "watch"
	case strings.Contains(r.URL.Path, "/namespaces/"):
		return "get"
	}
	return "list"
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.Contains(r.URL.Path, "/helmreleases") {
		return w.next.RoundTrip(r)
	}
	verb, code := verbOf(r), 0
	if answer := w.answer.Load(); answer != nil {
		code = (*answer)(r)
	}
	if code == 0 && verb == "stream" && w.noStreaming {
		code = http.StatusUnprocessableEntity
	}
	if code != 0 {
		return &http.Response{StatusCode: code, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
	}
	response, err := w.next.RoundTrip(r)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, verb)
	if err == nil && r.URL.Query().Has("watch") {
		body := &endable{ReadCloser: response.Body}
		w.watches, response.Body = append(w.watches, body), body
	}
	return response, err
}

func (w *wire) answerWith(answer func(*http.Request) int) { w.answer.Store(&answer) }

// take returns the requests since the last call.
func (w *wire) take() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	requests := w.requests
	w.requests = nil
	return requests
}

// endWatches ends the watches of releases as their timeout would.
func (w *wire) endWatches() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, body := range w.watches {
		body.ended.Store(true)
		body.Close()
	}
}

type endable struct {
	io.ReadCloser
	ended atomic.Bool
}

func (e *endable) Read(into []byte) (int, error) {
	n, err := e.ReadCloser.Read(into)
	if e.ended.Load() {
		return 0, io.EOF
	}
	return n, err
}

// follow returns a loaded cache that runs until the test ends.
func follow(t *testing.T, w *wire) *Cache {
	t.Helper()
	config := rest.CopyConfig(api.Config)
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { w.next = next; return w })
	client, err := NewClient(config)
	testenv.Must(t, err)
	c := NewCache(client, logr.Discard())
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(running.Wait)
	awaitCurrent(t, c, true)
	<-c.Loaded()
	return c
}

func awaitCurrent(t *testing.T, c *Cache, want bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if c.Current() != want {
			return errors.New("the cache says: " + c.View().Stale())
		}
		return nil
	})
}

// namespace is where a test stores its releases.
type namespace struct{ fixture.Namespace }

func newNamespace(t *testing.T) namespace { return namespace{fixture.NewNamespace(t, api)} }

func (n namespace) ref(name string) graph.Ref { return releaseRef(n.Name, name) }

func (n namespace) create(names ...string) {
	n.T.Helper()
	for _, name := range names {
		testenv.Must(n.T, testenv.Apply(n.T.Context(), api.Admin, fixture.Manifests(n.Name, fixture.Release{Name: name})))
	}
}

func (n namespace) delete(name string) {
	n.T.Helper()
	testenv.Must(n.T, api.Admin.Delete(n.T.Context(), n.Release(name)))
}

// holds returns an error unless the graph has just these releases in the namespace.
func (n namespace) holds(g *graph.Graph, want ...string) error {
	var got []string
	for _, r := range g.Releases() {
		if r.Namespace == n.Name {
			got = append(got, r.Name)
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("got the releases %v, want %v", got, want)
	}
	return nil
}

func (n namespace) await(c *Cache, want ...string) {
	n.T.Helper()
	testenv.Eventually(n.T, func() error { return n.holds(c.Snapshot().Graph, want...) })
}
