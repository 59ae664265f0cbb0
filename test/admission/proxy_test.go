package admission

import (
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
}

// newProxy also returns the options for a replica that goes through it.
func newProxy(t *testing.T) (*proxy, testenv.Options) {
	p := &proxy{}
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
		if part := p.failing.Load(); part != nil && strings.Contains(r.URL.Path, *part) {
			http.Error(w, "unreachable", http.StatusBadGateway)
		} else {
			forward.ServeHTTP(w, r)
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
