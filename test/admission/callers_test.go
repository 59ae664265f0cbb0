package admission

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// forged returns a review of a release that depends on db, as no API server sent it.
func forged(namespace, name string) string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u1",`+
		`"kind":{"group":"helm.toolkit.fluxcd.io","version":"v2","kind":"HelmRelease"},"namespace":%q,"operation":"CREATE",`+
		`"options":{"fieldManager":"helm"},"object":{"metadata":{"name":"web"},"spec":{"dependsOn":[{"name":"db"}]}},"name":%q}}`, namespace, name)
}

// call sends a body to a replica, with a Content-Length that may promise more.
// It returns the answer, and whether the replica took in the whole body.
func call(in *testenv.Install, hook testenv.Webhook, body string, length int) (answer string, taken bool) {
	connection, err := tls.Dial("tcp", in.Replicas[0].Addrs().Webhook, hook.TLS)
	if err != nil {
		return err.Error(), false
	}
	defer connection.Close()
	_, writeErr := fmt.Fprintf(connection, "POST %s?timeout=4s HTTP/1.1\r\nHost: helmlatch\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n", hook.Validate, length)
	if writeErr == nil {
		_, writeErr = io.Copy(connection, strings.NewReader(body))
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return err.Error(), writeErr == nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // What is missing fails the test.
	return string(text), writeErr == nil
}

func TestDirectCallers(t *testing.T) {
	in := install(t, testenv.Options{})
	hook, err := suite.Webhook(t.Context())
	testenv.Must(t, err)
	wantOthersServed := func(t *testing.T) {
		other := newWriter(t)
		other.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x")})
		other.apply(release{Name: "large", Spec: []string{"values: {text: " + strings.Repeat("x", 100<<10) + "}"}})
		wantDenial(t, other.try(release{Name: "db", Needs: needs("web")}), "[cycle]")
	}

	t.Run("unfinished bodies", func(t *testing.T) {
		var callers sync.WaitGroup
		var taken atomic.Int64
		padding := strings.Repeat("x", 6<<20)
		for i := range 60 {
			callers.Go(func() {
				// Half promise 8 MiB, and half just under the limit. Each names a namespace of its own.
				body := forged(fmt.Sprint("forged-", i), padding)
				if answer, whole := call(in, hook, body, []int{8 << 20, len(body) + 1}[i%2]); strings.Contains(answer, `"allowed":true`) {
					t.Errorf("an unfinished review got %.300s", answer)
				} else if whole {
					taken.Add(1)
				}
			})
		}
		wantOthersServed(t)
		callers.Wait()
		if taken.Load() > 15 {
			t.Errorf("the replica took in %d of the bodies", taken.Load())
		}
	})

	t.Run("a huge name, and a namespace that does not exist", func(t *testing.T) {
		logged := len(in.Logs())
		for _, body := range []string{forged("nowhere", strings.Repeat("x", 6<<20)), forged(strings.Repeat("x", 3<<20), "web")} {
			if answer, _ := call(in, hook, body, len(body)); len(answer) > 20<<10 || !strings.Contains(answer, `"uid":"u1"`) {
				t.Errorf("got %d bytes: %.300s", len(answer), answer)
			}
		}
		body := forged("nowhere", "web")
		answer, _ := call(in, hook, body, len(body))
		fixture.WantText(t, answer, `"allowed":false`, `"code":403`, "the namespace nowhere does not exist")
		if ledger := suite.Kubectl(t.Context(), "", "get", "configmap", "helmlatch-claims", "-n", testenv.Namespace, "-o", "json"); strings.Contains(ledger.Stdout, "nowhere") {
			t.Errorf("the ledger has a forged claim: %s", ledger.Stdout)
		}
		if grown := len(in.Logs()) - logged; grown > 20<<10 {
			t.Errorf("the log grew by %d bytes", grown)
		}
		wantOthersServed(t)
	})
}
