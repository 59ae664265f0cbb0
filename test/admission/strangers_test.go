package admission

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestStrangers(t *testing.T) {
	ctx := t.Context()
	in := install(t, testenv.Options{})
	hook, err := suite.Webhook(ctx)
	testenv.Must(t, err)
	addrs := in.Replicas[0].Addrs()

	t.Run("a review at another path gets no verdict and writes no claim", func(t *testing.T) {
		w := newWriter(t)
		w.apply(release{Name: "db"})
		body := forged(w.Name, "web")
		mutateSecret := strings.TrimPrefix(hook.Mutate, "/mutate")
		for _, path := range []string{"/", "/mutate", "/validate", "/validate" + mutateSecret, hook.Validate + "a", hook.Validate + "/"} {
			if answer, _ := call(in, testenv.Webhook{TLS: hook.TLS, Validate: path}, body, len(body)); answer != "404 page not found\n" {
				t.Errorf("%s got %s", path, answer)
			}
		}
		claimed := func() bool {
			return strings.Contains(suite.Kubectl(ctx, "", "get", "configmap", "helmlatch-claims", "-n", testenv.Namespace, "-o", "json").Stdout, w.Name)
		}
		if claimed() {
			t.Error("the ledger has a forged claim")
		}
		if answer, _ := call(in, hook, body, len(body)); !strings.Contains(answer, `"allowed":true`) || !claimed() {
			t.Errorf("at the secret path, the same review got %s", answer)
		}
	})

	t.Run("the metrics take a token that RBAC allows", func(t *testing.T) {
		testenv.Must(t, suite.Kubectl(ctx, "", "create", "serviceaccount", "stranger", "-n", "default").Err())
		stranger, err := suite.Token(ctx, "default", "stranger")
		testenv.Must(t, err)
		scraper := http.Client{Transport: &http.Transport{TLSClientConfig: hook.TLS, DisableKeepAlives: true}}
		for token, want := range map[string]int{
			"": http.StatusUnauthorized, "guess": http.StatusInternalServerError, stranger: http.StatusForbidden, suite.MetricsToken: http.StatusOK,
		} {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+addrs.Metrics+"/metrics", nil)
			testenv.Must(t, err)
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := scraper.Do(request)
			testenv.Must(t, err)
			text, err := io.ReadAll(response.Body)
			testenv.Must(t, errors.Join(err, response.Body.Close()))
			if response.StatusCode != want || strings.Contains(string(text), "helmlatch_") != (want == http.StatusOK) {
				t.Errorf("the token %.10q got %s: %.100s", token, response.Status, text)
			}
		}
	})

	// Short lines take the most memory, and these stay just within the limit.
	var lines strings.Builder
	for i := 0; lines.Len() < 4000; i++ {
		fmt.Fprintf(&lines, "%s:\n", strconv.FormatInt(int64(i), 36))
	}
	for name, c := range map[string]struct {
		connections int
		header      string
	}{
		"of 1 MB":        {400, "X: " + strings.Repeat("x", 1e6)},
		"of short lines": {2000, lines.String()},
	} {
		t.Run("unfinished headers "+name, func(t *testing.T) {
			header := []byte("POST /validate HTTP/1.1\r\nHost: helmlatch\r\n" + c.header)
			var strangers sync.WaitGroup
			for addr, secure := range map[string]bool{addrs.Webhook: true, addrs.Metrics: true, addrs.Health: false} {
				count := c.connections
				if addr != addrs.Webhook {
					count = 200
				}
				for range 4 {
					strangers.Go(func() {
						for range count / 4 {
							connection, err := net.Dial("tcp", addr)
							if err != nil {
								t.Error(err)
								return
							}
							t.Cleanup(func() { _ = connection.Close() })
							// The replica may close it at any point.
							_ = connection.SetDeadline(time.Now().Add(time.Minute))
							if secure {
								_, _ = tls.Client(connection, hook.TLS).Write(header)
							} else {
								_, _ = connection.Write(header)
							}
						}
					})
				}
			}
			w := newWriter(t)
			w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db")})
			strangers.Wait()

			// Writes at once make the API server open new connections, while the strangers hold theirs.
			inParallel(t, 16, 16, func(i int) error { return w.dryRun(release{Name: fmt.Sprint("new-", i)}) })
			fixture.WantText(t, fmt.Sprint(w.try(release{Name: "db", Needs: needs("web")})), "[cycle]")
			testenv.Must(t, in.Replicas[0].Ready(ctx))
			// The runtime never unmaps memory, so this is no less than its peak.
			metrics, err := in.Metrics(ctx)
			testenv.Must(t, err)
			peak := metrics.Sum("go_memstats_sys_bytes") / (1 << 20)
			if t.Logf("the replica took %.0f MiB", peak); peak == 0 || peak > 300 {
				t.Error("with its code, that may pass 400 MiB")
			}
		})
	}
}
