package install_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestShutdown(t *testing.T) {
	t.Parallel()
	t.Run("a rolling restart refuses no write", func(t *testing.T) {
		cluster, install := testenv.Setup(t, testenv.Options{Replicas: 2, Flags: []string{"--shutdown-delay=3s"}})
		underWrites(t, cluster, func() {
			for _, replica := range install.Replicas {
				testenv.Must(t, replica.Stop())
				testenv.Must(t, replica.Start(t.Context()))
			}
		})
	})

	t.Run("a call in flight is answered", func(t *testing.T) {
		// With a delay, the call would outlast the time that its body has to arrive.
		cluster, install := testenv.Setup(t, testenv.Options{Flags: []string{"--shutdown-delay=0s"}})
		const review = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"in-flight","operation":"CREATE",
			"kind":{"group":"helm.toolkit.fluxcd.io","version":"v2","kind":"HelmRelease"},"namespace":"default","name":"app",
			"object":{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{"namespace":"default","name":"app"}}}}`
		replica := install.Replicas[0]
		conn, err := dial(replica, readSecret(t, cluster))
		testenv.Must(t, err)
		defer conn.Close()
		responses := bufio.NewReader(conn)
		read := func() (int, string) {
			response, err := http.ReadResponse(responses, nil)
			testenv.Must(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			testenv.Must(t, err)
			return response.StatusCode, string(body)
		}

		// 100 Continue shows that the handler has the call and waits for its body.
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: helmlatch\r\nContent-Type: application/json\r\n"+
			"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", webhookOf(t, cluster).Mutate, len(review))
		testenv.Must(t, err)
		if code, body := read(); code != http.StatusContinue {
			t.Fatalf("got %d %s", code, body)
		}

		stopped := make(chan error, 1)
		go func() { stopped <- replica.Stop() }()
		testenv.Eventually(t, func() error {
			if another, err := net.Dial("tcp", replica.Addrs().Webhook); err == nil {
				return errors.Join(errors.New("the replica still listens"), another.Close())
			}
			return nil
		})
		_, err = io.WriteString(conn, review)
		testenv.Must(t, err)
		if _, body := read(); !strings.Contains(body, `"uid":"in-flight"`) || !strings.Contains(body, `"allowed":true`) {
			t.Errorf("got %s", body)
		}
		testenv.Must(t, <-stopped)
	})
}
