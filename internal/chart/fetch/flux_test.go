package fetch

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// logIn stores a login for a host, as a registry and as a Helm repository.
func logIn(t *testing.T, host, password string) {
	auth := base64.StdEncoding.EncodeToString([]byte(charttest.User + ":" + password))
	testenv.Must(t, os.WriteFile(os.Getenv("HELM_REGISTRY_CONFIG"), fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, auth), 0o600))
	testenv.Must(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"),
		fmt.Appendf(nil, `repositories: [{url: "http://%s", username: %s, password: %s}]`, host, charttest.User, password), 0o600))
}

func TestAnIndexIsFollowedAsFluxFollowsIt(t *testing.T) {
	s := serve(t)
	var entry atomic.Value
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/index.yaml":
			fmt.Fprintf(w, "apiVersion: v1\nentries: {web: [{version: 1.0.0, %s}]}", entry.Load())
		case "/encoded.tgz":
			w.Header().Set("Content-Encoding", "gzip")
			fallthrough
		case "/web.tgz":
			_, _ = w.Write(charttest.New("web", "1.0.0").Archive())
		default:
			return false
		}
		return true
	})
	ref := Ref{URL: s.URL, Chart: "web"}
	for _, sound := range []string{"urls: [encoded.tgz]", "urls: [web.tgz], digest: " + strings.Repeat("a", 64)} {
		entry.Store(sound)
		wantVersion(t, Options{}, ref, "1.0.0")
	}
	for urls, cause := range map[string]string{"": "no URL", `"` + s.OCI + `/web:1.0.0"`: "into a registry", `"file:///web.tgz"`: "no http or https URL"} {
		entry.Store("urls: [" + urls + "]")
		wantFault(t, Options{}, ref, fault.BadSource, cause)
	}
	entry.Store("urls: [gone.tgz]")
	wantFault(t, Options{}, ref, fault.Missing, "404")
}

func TestAnExpiredLoginHidesNoPublicChart(t *testing.T) {
	s := serve(t, "1.0.0")
	logIn(t, s.Host, "expired")
	// Like the large registries, it gives anyone a token.
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, _, hasLogin := r.BasicAuth()
		needsToken := strings.HasPrefix(r.URL.Path, "/v2/") && r.Header.Get("Authorization") == ""
		if hasLogin || needsToken {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token"`, s.URL))
			w.WriteHeader(http.StatusUnauthorized)
		}
		return hasLogin || needsToken
	})
	for _, ref := range append(everyWay(s, "1.0.0"), Ref{URL: s.OCI, Chart: "web", Version: "1.x"}) {
		wantVersion(t, Options{}, ref, "1.0.0")
	}
	for _, ref := range everyWay(s, "2.0.0") {
		wantFault(t, Options{}, ref, fault.Missing, "no such version")
		ref.Private = true
		wantFault(t, Options{}, ref, fault.Unfetched, "without credentials")
	}
}

func TestARateLimitIsWaitedOutOnceForEachHost(t *testing.T) {
	s := serve(t, "1.0.0")
	var asked atomic.Int64
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		busy := asked.Add(1) <= maxRetries+1
		if busy {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return busy
	})
	wantVersion(t, Options{}, Ref{URL: s.URL, Chart: "web"}, "1.0.0")

	policy := &retryPolicy{}
	patience := func(address string) (total time.Duration) {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Request: httptest.NewRequest(http.MethodGet, address, nil)}
		for attempt := 0; ; attempt++ {
			wait, _ := policy.Retry(attempt, response, nil)
			if wait < 0 {
				return total
			}
			total += wait
		}
	}
	if first, again, other := patience("http://a.test"), patience("http://a.test"), patience("http://b.test"); min(first, other) < 50*time.Second || again > 3*time.Second {
		t.Errorf("it waits %s, then %s, and %s for another host", first, again, other)
	}
}

// withoutTLS answers a TLS handshake with a text that is no HTTP, and hangs up.
type withoutTLS struct {
	net.Listener
	answer string
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (l withoutTLS) Accept() (net.Conn, error) {
	const handshake = 0x16
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		reader := bufio.NewReader(conn)
		if first, err := reader.Peek(1); err == nil && first[0] != handshake {
			return peekedConn{conn, reader}, nil
		}
		_, _ = io.WriteString(conn, l.answer)
		_ = conn.Close()
	}
}

func TestAnInsecureRegistryIsReachedHoweverTLSFails(t *testing.T) {
	s := serve(t, "1.0.0")
	s.Private.Store(true)
	for _, answer := range []string{"", "<html>Bad request</html>"} {
		front := httptest.NewUnstartedServer(s.Config.Handler)
		front.Listener = withoutTLS{front.Listener, answer}
		front.Start()
		host := front.Listener.Addr().String()
		logIn(t, host, charttest.Password)
		wantVersion(t, Options{}, Ref{URL: "oci://" + host + "/charts/web", Tag: "1.0.0", Insecure: true}, "1.0.0")
		wantVersion(t, Options{}, Ref{URL: "oci://" + host + "/charts", Chart: "web", Insecure: true}, "1.0.0")
		front.Close()
	}

	selfSigned := httptest.NewUnstartedServer(s.Config.Handler)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	host := selfSigned.Listener.Addr().String()
	logIn(t, host, charttest.Password)
	ref := Ref{URL: "oci://" + host + "/charts/web", Tag: "1.0.0", Private: true}
	wantFault(t, Options{}, ref, fault.Unfetched, "certificate")
	ref.Insecure = true
	s.Private.Store(false)
	wantVersion(t, Options{}, ref, "1.0.0")
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("a host that cannot show who it is got the login")
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	wantFault(t, Options{}, ref, fault.Unfetched, "401")
}
