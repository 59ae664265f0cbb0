package admission

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// proxy stands between a replica and the API server.
type proxy struct {
	// Watches deliver nothing while frozen is locked.
	frozen sync.RWMutex
	// Requests whose path holds *failing get an error.
	failing atomic.Pointer[string]
	// Watches are cut off, and new ones refused, while watching is done.
	watching atomic.Pointer[context.Context]
	cut      context.CancelFunc
	// observe, if set, sees each request before it is passed on, and may hold it up.
	observe atomic.Pointer[func(*http.Request)]
}

// newProxy also returns the options for a replica that goes through it.
func newProxy(t *testing.T) (*proxy, testenv.Options) {
	p := &proxy{}
	p.mendWatches()
	target, err := url.Parse(suite.Config.Host)
	testenv.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(suite.Config)
	testenv.Must(t, err)
	forward.FlushInterval = -1
	forward.ModifyResponse = func(response *http.Response) error {
		if response.Request.URL.Query().Has("watch") {
			response.Body = freezable{response.Body, p}
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if observe := p.observe.Load(); observe != nil {
			(*observe)(r)
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		watching, isWatch := *p.watching.Load(), r.URL.Query().Has("watch")
		if isWatch {
			defer context.AfterFunc(watching, cancel)()
		}
		switch part := p.failing.Load(); {
		case part != nil && strings.Contains(r.URL.Path, *part):
			http.Error(w, "unreachable", http.StatusBadGateway)
		case isWatch && watching.Err() != nil: // A replica retries this without listing, so its cache stays as it is.
			http.Error(w, "starting", http.StatusTooManyRequests)
		default:
			forward.ServeHTTP(w, r.WithContext(ctx))
		}
	}))
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, kubeconfig))
	return p, testenv.Options{Flags: []string{"--kubeconfig=" + kubeconfig}}
}

// freeze keeps the cache as it is until the test ends.
func (p *proxy) freeze(t *testing.T) {
	p.frozen.Lock()
	t.Cleanup(p.frozen.Unlock)
}

func (p *proxy) fail(t *testing.T, pathPart string) {
	p.failing.Store(&pathPart)
	t.Cleanup(func() { p.failing.Store(nil) })
}

// breakWatches does to the watches what a restarting API server does, until mendWatches.
func (p *proxy) breakWatches() { p.cut() }

func (p *proxy) mendWatches() {
	var watching context.Context
	watching, p.cut = context.WithCancel(context.Background())
	p.watching.Store(&watching)
}

func (p *proxy) observeWith(t *testing.T, observe func(*http.Request)) {
	p.observe.Store(&observe)
	t.Cleanup(func() { p.observe.Store(nil) })
}

type freezable struct {
	io.ReadCloser
	proxy *proxy
}

func (f freezable) Read(into []byte) (int, error) {
	n, err := f.ReadCloser.Read(into)
	f.proxy.frozen.RLock()
	defer f.proxy.frozen.RUnlock()
	return n, err
}
