//go:build unix

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const (
	clients       = 8
	floodDuration = 3 * time.Second
)

// endpoint calls a validating webhook as an API server does: over HTTPS/1.1, on connections that stay open.
type endpoint struct {
	url    string
	client *http.Client
}

func newEndpoint(addr, path string, trust *tls.Config) *endpoint {
	// A transport with TLS settings of its own does not try HTTP/2.
	transport := &http.Transport{TLSClientConfig: trust, MaxIdleConnsPerHost: clients}
	return &endpoint{"https://" + addr + path, &http.Client{Transport: transport}}
}

func (s *site) webhook(ctx context.Context) (*endpoint, error) {
	// The election that comes before an audit replaces the path.
	if err := s.awaitAudit(ctx); err != nil {
		return nil, err
	}
	called, err := s.cluster.Webhook(ctx)
	return newEndpoint(s.replica.Addrs().Webhook, called.Validate, called.TLS), err
}

// admit sends a review, which must be allowed with no warning, and returns how long the answer took.
func (e *endpoint) admit(ctx context.Context, review []byte) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(review))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	start := time.Now()
	response, err := e.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	var answer struct {
		Response struct {
			Allowed  bool
			Warnings []string
		}
	}
	if json.Unmarshal(body, &answer) != nil || !answer.Response.Allowed || len(answer.Response.Warnings) > 0 {
		return 0, fmt.Errorf("a sound write was answered with %s", body)
	}
	return elapsed, nil
}

// load is how a webhook did in a flood.
type load struct {
	rate float64
	p50  time.Duration
}

// flood has several clients send the reviews over and over.
func (e *endpoint) flood(ctx context.Context, reviews [][]byte) (load, error) {
	var group errgroup.Group
	times := make([][]time.Duration, clients)
	start := time.Now()
	for c := range clients {
		group.Go(func() error {
			for i := c; len(times[c]) == 0 || time.Since(start) < floodDuration; i += clients {
				elapsed, err := e.admit(ctx, reviews[i%len(reviews)])
				if err != nil {
					return err
				}
				times[c] = append(times[c], elapsed)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return load{}, err
	}
	all := slices.Concat(times...)
	return load{float64(len(all)) / time.Since(start).Seconds(), median(all)}, nil
}

// allowAllMode makes this program the baseline: a controller-runtime webhook that allows everything.
const allowAllMode = "allow-all"

func allowAll(ctx context.Context, port, certDir string) error {
	log.SetLogger(logr.Discard())
	number, err := strconv.Atoi(port)
	if err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: number, CertDir: certDir})
	server.Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(
		func(context.Context, admission.Request) admission.Response { return admission.Allowed("") })})
	return server.Start(ctx)
}

// startAllowAll runs the baseline in a process of its own until ctx ends, and waits until it admits the probe.
func (b *bench) startAllowAll(ctx context.Context, cluster *testenv.Cluster, probe []byte) (*endpoint, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, err
	}
	_, certErr := b.write("tls.crt", certificate)
	_, keyErr := b.write("tls.key", key)
	self, selfErr := os.Executable()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(certErr, keyErr, selfErr, err); err != nil {
		return nil, err
	}
	addr := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil {
		return nil, err
	}
	cmd := cluster.Daemon(ctx, self, allowAllMode, strconv.Itoa(addr.Port), b.dir)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // It ends by being killed.
	roots, err := cert.NewPoolFromBytes(certificate)
	if err != nil {
		return nil, err
	}
	e := newEndpoint(addr.String(), "/validate", &tls.Config{RootCAs: roots})
	return e, testenv.Poll(ctx, func() error {
		_, err := e.admit(ctx, probe)
		return err
	})
}
