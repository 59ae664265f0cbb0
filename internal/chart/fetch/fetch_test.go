package fetch

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// serve starts a server with versions of the chart web, and hides the user's own logins.
func serve(t *testing.T, versions ...string) *charttest.Server {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(t.TempDir(), "config.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	s := charttest.Start()
	t.Cleanup(s.Close)
	for _, version := range versions {
		s.Publish(charttest.New("web", version))
	}
	return s
}

// get is one run.
func get(t *testing.T, o Options, ref Ref) (*Chart, *fault.Error) {
	chart, err := New(o).Get(t.Context(), ref)
	if err != nil {
		return nil, fault.From(err, "")
	}
	return chart, nil
}

func wantVersion(t *testing.T, o Options, ref Ref, version string) {
	t.Helper()
	if chart, err := get(t, o, ref); err != nil {
		t.Errorf("%s: %v", ref, err)
	} else if !bytes.Equal(chart.Archive, charttest.New("web", version).Archive()) {
		t.Errorf("%s: got version %s, want %s", ref, chart.Version, version)
	}
}

func wantFault(t *testing.T, o Options, ref Ref, reason fault.Reason, cause string) fault.Error {
	t.Helper()
	_, err := get(t, o, ref)
	if err == nil || err.Reason != reason || !strings.Contains(err.Cause, cause) {
		t.Fatalf("%s: want %s with %q, got %#v", ref, reason, cause, err)
	}
	return *err
}

// everyWay names one version as an OCIRepository, and as a HelmRepository of each type.
func everyWay(s *charttest.Server, version string) []Ref {
	return []Ref{{URL: s.OCI + "/web", Tag: version}, {URL: s.OCI, Chart: "web", Version: version}, {URL: s.URL, Chart: "web", Version: version}}
}

func TestVersionsResolveAcrossPages(t *testing.T) {
	s := serve(t, "1.0.0", "1.2.0", "1.10.0", "1.9.0", "2.0.0-rc.1", "0.5.0+build.1")
	manifest := s.Publish(charttest.New("web", "0.1.0"), "latest")
	for _, url := range []string{s.OCI, s.URL, s.URL + "/"} {
		for within, want := range map[string]string{
			"": "1.10.0", "1.x": "1.10.0", "1.2": "1.2.0", "<1.10.0": "1.9.0", ">=1.0.0-0": "2.0.0-rc.1", "1.0.0": "1.0.0", "0.5.0+build.1": "0.5.0+build.1",
		} {
			wantVersion(t, Options{}, Ref{URL: url, Chart: "web", Version: within}, want)
		}
	}
	for ref, want := range map[Ref]string{
		{}: "0.1.0", {Digest: manifest}: "0.1.0", {Tag: "1.2.0"}: "1.2.0", {SemVer: "^1"}: "1.10.0",
		{SemVer: "*", SemVerFilter: `^1\.[0-2]\.`}: "1.2.0", {SemVer: "0.5.x", MediaType: chartLayer}: "0.5.0+build.1",
	} {
		ref.URL = s.OCI + "/web"
		wantVersion(t, Options{}, ref, want)
	}
}

func TestWhatIsAbsentIsToldFromWhatIsOutOfReach(t *testing.T) {
	s := serve(t, "1.0.0", "1.1.0", "1.2.0")
	for _, ref := range everyWay(s, "3.0.0") {
		if offered := wantFault(t, Options{}, ref, fault.Missing, "no such version").Fix; !strings.HasSuffix(offered, "the newest are 1.2.0, 1.1.0, 1.0.0") {
			t.Errorf("%s offers %v", ref, offered)
		}
		ref.Private = true
		wantFault(t, Options{}, ref, fault.Unfetched, "without credentials")
	}
	for _, ref := range []Ref{{URL: s.OCI + "/wbe", Tag: "1.0.0"}, {URL: s.OCI, Chart: "wbe"}, {URL: s.URL, Chart: "wbe"}} {
		wantFault(t, Options{}, ref, fault.Missing, "no such chart")
	}
	wantFault(t, Options{}, Ref{URL: s.OCI + "/web:1.0.0"}, fault.BadSource, "no tag")
	wantFault(t, Options{}, Ref{URL: s.URL, Chart: "web", Version: "newest"}, fault.BadSource, "no version or range")
	wantFault(t, Options{}, Ref{URL: s.OCI + "/web", Tag: "1.0.0", MediaType: "text/plain"}, fault.BadSource, "no layer")
	wantFault(t, Options{}, Ref{URL: s.URL + "/elsewhere", Chart: "web"}, fault.Missing, "404")
	wantFault(t, Options{}, Ref{URL: s.URL + "/elsewhere", Chart: "web", Private: true}, fault.Unfetched, "404")

	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	for _, ref := range everyWay(s, "1.0.0") {
		wantFault(t, Options{}, ref, fault.Missing, "403 Forbidden, and its source names no credentials")
		wantFault(t, Options{Mirrors: map[string]string{s.OCI: s.OCI + "/copy", s.URL: s.URL + "/copy"}}, ref, fault.Unfetched, "403")
		ref.Private = true
		wantFault(t, Options{}, ref, fault.Unfetched, "403")
	}
}

func TestAPinnedChartThatIsCachedCostsNoRequest(t *testing.T) {
	s := serve(t, "1.0.0")
	o := Options{Cache: cachedir.Open(t.TempDir(), nil)}
	floating := Ref{URL: s.OCI + "/web", SemVer: "1.x"}
	for _, ref := range append(everyWay(s, "1.0.0"), floating) {
		wantVersion(t, o, ref, "1.0.0")
	}
	s.Publish(charttest.New("web", "1.1.0"))
	before := s.Connections.Load()
	for _, ref := range everyWay(s, "1.0.0") {
		wantVersion(t, o, ref, "1.0.0")
	}
	offline := Options{Cache: o.Cache, Offline: true}
	wantVersion(t, offline, floating, "1.0.0")
	wantFault(t, offline, Ref{URL: s.OCI + "/web", Tag: "1.1.0"}, fault.Unfetched, "--offline")
	if made := s.Connections.Load() - before; made != 0 {
		t.Errorf("%d connections were made", made)
	}
	wantVersion(t, o, floating, "1.1.0")
}

func TestTheCacheSurvivesOtherRunsAndDamage(t *testing.T) {
	s := serve(t, "1.0.0")
	dir := t.TempDir()
	o := Options{Cache: cachedir.Open(dir, nil)}
	var runs sync.WaitGroup
	for _, ref := range slices.Repeat(everyWay(s, "1.0.0"), 4) {
		runs.Go(func() { wantVersion(t, o, ref, "1.0.0") })
	}
	runs.Wait()

	for _, folder := range []string{"blobs", "refs"} {
		files, _ := filepath.Glob(filepath.Join(dir, folder, "*"))
		for _, file := range files {
			testenv.Must(t, os.Truncate(file, 20))
		}
		ref := everyWay(s, "1.0.0")[0]
		wantFault(t, Options{Cache: o.Cache, Offline: true}, ref, fault.Unfetched, "not in the cache")
		wantVersion(t, o, ref, "1.0.0")
		wantVersion(t, Options{Cache: o.Cache, Offline: true}, ref, "1.0.0")
	}
}

func TestADownloadIsHeldToItsDigestAndSize(t *testing.T) {
	s := serve(t, "1.0.0")
	body := charttest.New("web", "1.0.0").Archive()
	body[len(body)/2]++
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isArchive := strings.Contains(r.URL.Path, "/blobs/") || strings.HasPrefix(r.URL.Path, "/files/")
		if isArchive {
			_, _ = w.Write(body)
		}
		return isArchive
	})
	for i, cause := range []string{"does not match its digest", "does not match its digest", "not a chart"} {
		wantFault(t, Options{}, everyWay(s, "1.0.0")[i], fault.Unfetched, cause)
	}
	body = make([]byte, MaxChartSize+1)
	wantFault(t, Options{}, Ref{URL: s.URL, Chart: "web"}, fault.Limit, "20 MiB")
}

func TestLoginsGoOnlyToTheirOwnHost(t *testing.T) {
	s, other := serve(t, "1.0.0"), serve(t, "1.0.0")
	s.Private.Store(true)
	for _, ref := range everyWay(s, "1.0.0") {
		wantFault(t, Options{}, ref, fault.Missing, "401 Unauthorized")
		ref.Private = true
		if fix := wantFault(t, Options{}, ref, fault.Unfetched, "401 Unauthorized").Fix; !strings.Contains(fix, "log in with helm") {
			t.Errorf("%s: the fix is %q", ref, fix)
		}
	}
	auths := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, s.Host, base64.StdEncoding.EncodeToString([]byte(charttest.User+":"+charttest.Password)))
	for _, file := range []string{filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), os.Getenv("HELM_REGISTRY_CONFIG")} {
		testenv.Must(t, os.WriteFile(file, auths, 0o600))
		wantVersion(t, Options{}, everyWay(s, "1.0.0")[0], "1.0.0")
		testenv.Must(t, os.Remove(file))
	}
	testenv.Must(t, os.WriteFile(os.Getenv("HELM_REGISTRY_CONFIG"), auths, 0o600))
	testenv.Must(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"),
		fmt.Appendf(nil, "repositories: [{url: %q, username: %s, password: %s}]", s.URL, charttest.User, charttest.Password), 0o600))

	other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s of another host got a login", r.URL.Path)
		}
		return false
	})
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isArchive := strings.Contains(r.URL.Path, "/blobs/") || strings.HasPrefix(r.URL.Path, "/files/")
		if isArchive {
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		}
		return isArchive
	})
	for _, ref := range everyWay(s, "1.0.0") {
		wantVersion(t, Options{}, ref, "1.0.0")
		wantVersion(t, Options{Mirrors: map[string]string{s.OCI: other.OCI, s.URL: other.URL}}, ref, "1.0.0")
	}
	if other.Requests.Load() == 0 {
		t.Error("the other host was never asked")
	}
}

func TestNoMessageQuotesALoginInAURL(t *testing.T) {
	s := serve(t)
	ref := Ref{URL: "http://me:hunter2@" + s.Host + "/absent?token=hunter2", Chart: "web"}
	if text := ref.String() + wantFault(t, Options{}, ref, fault.Missing, "404").Cause; strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestABusyServerIsAskedAgainAndASilentOneIsLeft(t *testing.T) {
	s := serve(t, "1.0.0")
	var asked atomic.Int64
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		busy := asked.Add(1)%2 == 1
		if busy {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return busy
	})
	for _, ref := range everyWay(s, "1.0.0") {
		wantVersion(t, Options{}, ref, "1.0.0")
	}
	for after, want := range map[string]time.Duration{"20": 20 * time.Second, "3600": -1, time.Unix(0, 0).UTC().Format(http.TimeFormat): 0} {
		response := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {after}}}
		if got, _ := new(retryPolicy).Retry(0, response, nil); got != want {
			t.Errorf("Retry-After: %s waits %s, want %s", after, got, want)
		}
	}

	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	for _, ref := range everyWay(s, "1.0.0") {
		wantFault(t, Options{Timeout: 50 * time.Millisecond}, ref, fault.Unfetched, "does not answer in time")
	}
}

func TestDownloadsRunAtOnce(t *testing.T) {
	versions := []string{"1.0.0", "1.1.0", "1.2.0"}
	s := serve(t, versions...)
	var arrived, done sync.WaitGroup
	arrived.Add(len(versions))
	s.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/files/") {
			arrived.Done()
			arrived.Wait()
		}
		return false
	})
	f := New(Options{})
	for _, version := range slices.Repeat(versions, 2) {
		done.Go(func() {
			if _, err := f.Get(t.Context(), Ref{URL: s.URL, Chart: "web", Version: version}); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	if got := s.Requests.Load(); got != int64(1+len(versions)) {
		t.Errorf("%d requests, want one for the index and one for each version", got)
	}
}
