//go:build !unit

package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var suite fixture.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m.Run)) }

var errOdd = errors.New("it is odd")

// nameAndVersion decodes a release to "db 1.0.0".
func nameAndVersion(_ graph.Kind, raw []byte) (string, error) {
	name := cluster.IDOf(raw).Name
	if name == "odd" {
		return "", errOdd
	}
	return name + " " + gjson.GetBytes(raw, "spec.chart.spec.version").Str, nil
}

// observed is a mirror, and the way between it and the API server.
type observed struct {
	*Mirror[string]
	t    *testing.T
	next http.RoundTripper
	// reads counts the requests that are no watch. A status other than 0 answers in the API server's place.
	reads, status atomic.Int64

	mu      sync.Mutex
	watches []context.CancelFunc
}

func observe(t *testing.T, config *rest.Config) *observed {
	o := &observed{t: t}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { o.next = next; return o })
	var err error
	o.Mirror, err = New(t.Context(), config, nameAndVersion)
	testenv.Must(t, err)
	return o
}

func (o *observed) RoundTrip(r *http.Request) (*http.Response, error) {
	if status := o.status.Load(); status != 0 {
		return &http.Response{StatusCode: int(status), Header: http.Header{}, Body: http.NoBody, Request: r}, nil
	}
	if !r.URL.Query().Has("watch") {
		o.reads.Add(1)
		return o.next.RoundTrip(r)
	}
	ctx, cancel := context.WithCancel(r.Context())
	o.mu.Lock()
	o.watches = append(o.watches, cancel)
	o.mu.Unlock()
	return o.next.RoundTrip(r.WithContext(ctx))
}

func (o *observed) breakWatches() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, cancel := range o.watches {
		cancel()
	}
}

func (o *observed) wantReads(want int64) {
	o.t.Helper()
	if got := o.reads.Swap(0); got != want {
		o.t.Fatalf("it made %d reads, want %d", got, want)
	}
}

func (o *observed) wantGet(n fixture.Namespace, name, want string) {
	o.t.Helper()
	if got, err := o.Get(releaseIn(n, name)); got != want || err != nil {
		o.t.Fatalf("%s is %q (%v), want %q", name, got, err, want)
	}
}

func (o *observed) lists(n fixture.Namespace, want ...string) error {
	got, err := o.List(graph.KindRelease, n.Name)
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("it lists %q, want %q", got, want)
	}
	return err
}

// await looks again only when the mirror says that something has changed, as its users do.
func (o *observed) await(check func() error) {
	o.t.Helper()
	for err := errors.New("nothing has changed"); err != nil; err = check() {
		select {
		case <-o.Changed():
		case <-time.After(3 * time.Minute):
			o.t.Fatal(err)
		}
	}
}

func releaseIn(n fixture.Namespace, name string) graph.Ref {
	return graph.Ref{Kind: graph.KindRelease, ID: graph.ID{Namespace: n.Name, Name: name}}
}

// store applies releases, each written as "db 1.0.0".
func store(n fixture.Namespace, releases ...string) {
	n.T.Helper()
	for _, text := range releases {
		name, version, _ := strings.Cut(text, " ")
		testenv.Must(n.T, testenv.Apply(n.T.Context(), suite.Admin, fixture.Manifests(n.Name, fixture.Release{Name: name, Version: version})))
	}
}

func namespaceWith(t *testing.T, releases ...string) fixture.Namespace {
	n := fixture.NewNamespace(t, suite.Cluster)
	store(n, releases...)
	return n
}
