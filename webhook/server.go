package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/server/audit"
	"github.com/helmlatch/helmlatch/internal/server/certs"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/internal/server/registration"
)

// A replica computes for this many calls at once, and for one of each namespace.
// That bounds the memory of judging, and leaves a core to the other namespaces.
const parallelJudgements, parallelPerNamespace = 4, 1

// server is the parts of one replica. controller-runtime's manager does not run
// them: it exits on losing its lease, as when the API server restarts.
type server struct {
	options     Options
	log         logr.Logger
	client      *cluster.Client
	cache       *cluster.Cache
	ledger      *claims.Ledger
	certificate *certs.Source
	auditor     *audit.Auditor
	paths       *registration.Paths

	intake        *intake
	cpu           *fair.Queue
	metrics       *metrics
	accessReviews authorizationclient.SubjectAccessReviewInterface
	// draining makes the API server drop its kept-alive connection, and find another replica.
	draining atomic.Bool
	// These two are what probeSchema has found.
	noReadyExpr, schemaUnreadable atomic.Bool

	webhookPort, metricsPort, probePort *port
}

// Run serves until ctx ends, and then for as long as it takes to drain.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	s, err := newServer(config, options)
	if err != nil {
		return err
	}
	return s.run(ctx)
}

func newServer(config *rest.Config, options Options) (*server, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	// A client-side rate limit would spend the API server's timeout on waiting.
	config = rest.CopyConfig(config)
	config.QPS, config.DisableCompression = -1, true
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}

	log, registry := options.Log, prometheus.NewRegistry()
	s := &server{
		options: options, client: client, log: log.WithName("admission"), metrics: newMetrics(registry),
		intake: newIntake(), cpu: fair.New(parallelJudgements, parallelPerNamespace),
		accessReviews: clientset.AuthorizationV1().SubjectAccessReviews(),
	}
	if options.CertDir == "" {
		s.certificate = certs.Managed(clientset, options.Namespace, log.WithName("certificate"))
	} else if s.certificate, err = certs.InDir(options.CertDir); err != nil {
		return nil, err
	}
	s.paths = registration.NewPaths(registration.Client{API: clientset.AdmissionregistrationV1()}, log.WithName("paths"))
	s.paths.AuditOnly = options.AuditOnly
	s.cache = cluster.NewCache(client, log.WithName("cache"))
	s.ledger = claims.NewLedger(clientset.CoreV1().ConfigMaps(options.Namespace), s.cache)
	s.auditor = &audit.Auditor{
		Cache: s.cache, Client: client, Clientset: clientset,
		Namespace: options.Namespace, Interval: options.AuditInterval, Elected: s.paths.Rotate, Log: log.WithName("audit"),
	}
	registry.MustRegister(s.auditor, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registerGauges(registry, s.cache, s.ledger, s.certificate)

	mux := http.NewServeMux()
	for _, h := range []*handler{s.newHandler(registration.Mutate, s.mutate), s.newHandler(registration.Validate, s.validate)} {
		mux.Handle(h.path, h)
		mux.Handle(h.path+"/", h)
	}
	metrics, err := metricsHandler(config, registry, log.WithName("metrics"))
	if err != nil {
		return nil, err
	}
	// HTTP/1.1 is what the API server speaks in a cluster, and it holds one request a connection.
	secure := &tls.Config{GetCertificate: s.certificate.GetCertificate, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}
	restricted, err := options.withClientCertificates(secure)
	s.webhookPort = &port{addr: options.WebhookAddr, handler: secretPathsOnly(s.paths, mux), tls: restricted, maxStrangers: maxStrangers, drainTime: maxTimeout}
	s.metricsPort = &port{addr: options.MetricsAddr, handler: metrics, tls: secure, maxStrangers: maxOtherConnections}
	s.probePort = &port{addr: options.HealthAddr, handler: s.probesHandler(), maxStrangers: maxOtherConnections}
	return s, err
}

// run stops in three steps: the audit at once, the webhooks after the delay,
// and what they need when their last call has been answered.
func (s *server) run(ctx context.Context) error {
	// The probes listen last, so that a replica that is ready takes calls.
	for _, p := range []*port{s.webhookPort, s.metricsPort, s.probePort} {
		if p.addr == "" || p.addr == "0" {
			continue
		}
		if err := p.listen(ctx); err != nil {
			return err
		}
		defer p.socket.Close()
	}
	supporting, stopSupporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSupporting()
	group, supporting := errgroup.WithContext(supporting)
	serving, stopServing := context.WithCancel(supporting)
	defer stopServing()
	auditing, stopAuditing := context.WithCancel(supporting)
	defer stopAuditing()

	group.Go(func() error { s.cache.Run(supporting); return nil })
	group.Go(func() error { s.ledger.Run(supporting); return nil })
	group.Go(func() error { return s.certificate.Start(supporting) })
	group.Go(func() error { s.paths.Run(supporting); return nil })
	group.Go(func() error { return s.probePort.serve(supporting) })
	group.Go(func() error { return s.metricsPort.serve(supporting) })
	group.Go(func() error { return s.auditor.Run(auditing) })
	group.Go(func() error {
		s.probeSchema(supporting) // The first release must already be stamped for the cluster's Flux.
		group.Go(func() error { wait.UntilWithContext(supporting, s.probeSchema, schemaInterval); return nil })
		err := s.webhookPort.serve(serving)
		if err == nil {
			stopSupporting()
		}
		return err
	})

	select {
	case <-supporting.Done():
	case <-ctx.Done():
		s.options.Log.Info("draining", "delay", s.options.ShutdownDelay.String())
		s.draining.Store(true)
		stopAuditing()
		timer := time.AfterFunc(s.options.ShutdownDelay, stopServing)
		defer timer.Stop()
	}
	return group.Wait()
}

func (s *server) probesHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// ready stays true while a watch is broken: that befalls every replica at once,
// and a denial is confirmed by live reads.
func (s *server) ready() error {
	select {
	case <-s.cache.Loaded():
	default:
		return errors.New("the cache is not loaded yet")
	}
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	return errors.Join(s.certificate.Ready(), s.paths.Ready())
}
