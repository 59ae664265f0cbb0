package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/server/audit"
	"github.com/helmlatch/helmlatch/internal/server/certs"
	"github.com/helmlatch/helmlatch/internal/server/claims"
)

// A replica computes for this many calls at once, and for one of each namespace.
// That bounds the memory of judging, and leaves a core to the other namespaces.
const parallelJudgements, parallelPerNamespace = 4, 1

// server is the parts of one replica. controller-runtime's manager does not run
// them: it exits on losing its lease, as when the API server restarts.
type server struct {
	options     Options
	registry    *prometheus.Registry
	cache       *cluster.Cache
	ledger      *claims.Ledger
	certificate *certs.Source
	auditor     *audit.Auditor
	schema      *schemaProbe
	webhooks    ctrlwebhook.Server
	listening   atomic.Bool
	draining    atomic.Bool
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
	host, port, err := options.check()
	if err != nil {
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

	s, log := &server{options: options, registry: prometheus.NewRegistry()}, options.Log
	s.certificate, err = certs.New(config, certs.Options{Dir: options.CertDir, Namespace: options.Namespace, Log: log.WithName("certificate")})
	if err != nil {
		return nil, err
	}
	s.cache = cluster.NewCache(client, log.WithName("cache"))
	s.ledger = claims.NewLedger(clientset.CoreV1().ConfigMaps(options.Namespace), s.cache)
	s.auditor = audit.New(s.cache, client, clientset, audit.Options{
		Namespace: options.Namespace, Interval: options.AuditInterval, Log: log.WithName("audit"),
	})
	s.registry.MustRegister(s.auditor, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registerGauges(s.registry, s.cache, s.ledger, s.certificate)

	s.schema = newSchemaProbe(client, log.WithName("schema"))

	log = log.WithName("admission")
	mux, counters := http.NewServeMux(), newMetrics(s.registry)
	reviews, cpu := newIntake(), fair.New(parallelJudgements, parallelPerNamespace)
	for path, judge := range map[string]func(context.Context, *request) (answer, error){
		"/mutate":   (&mutator{options: &s.options, cpu: cpu, schema: s.schema}).mutate,
		"/validate": (&validator{options: &s.options, cpu: cpu, cache: s.cache, ledger: s.ledger, log: log, accessReviews: clientset.AuthorizationV1().SubjectAccessReviews()}).validate,
	} {
		mux.Handle(path, &handler{path: path, judge: judge, intake: reviews, options: &s.options, metrics: counters, log: log, draining: &s.draining})
	}
	callers := callers{caFile: options.ClientCAFile, names: options.ClientNames}
	if err := callers.check(); err != nil {
		return nil, err
	}
	s.webhooks = ctrlwebhook.NewServer(ctrlwebhook.Options{Host: host, Port: port, WebhookMux: mux, TLSOpts: []func(*tls.Config){
		func(c *tls.Config) {
			c.GetCertificate, c.MinVersion = s.certificate.GetCertificate, tls.VersionTLS12
			c.NextProtos = []string{"http/1.1"} // As the API server speaks in a cluster.
		},
		callers.restrict,
	}})
	return s, nil
}

// run stops in three steps: the audit at once, the webhooks after the delay,
// and what they need when their last call has been answered.
func (s *server) run(ctx context.Context) error {
	supporting, stopSupporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSupporting()
	group, supporting := errgroup.WithContext(supporting)
	serving, stopServing := context.WithCancel(supporting)
	defer stopServing()
	auditing, stopAuditing := context.WithCancel(supporting)
	defer stopAuditing()

	group.Go(func() error { s.cache.Run(supporting); return nil })
	group.Go(func() error { s.ledger.Run(supporting); return nil })
	group.Go(func() error { s.schema.run(supporting); return nil })
	group.Go(func() error { return s.certificate.Start(supporting) })
	group.Go(func() error { return serveHTTP(supporting, s.options.HealthAddr, s.probes()) })
	group.Go(func() error {
		mux := http.NewServeMux()
		mux.Handle("/metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{}))
		return serveHTTP(supporting, s.options.MetricsAddr, mux)
	})
	group.Go(func() error { return s.auditor.Run(auditing) })
	group.Go(func() error {
		err := s.webhooks.Start(serving)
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

func (s *server) probes() http.Handler {
	mux, listening := http.NewServeMux(), s.webhooks.StartedChecker()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.ready(r, listening); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// ready stays true while a watch is broken: that befalls every replica at once,
// and a denial is confirmed by live reads.
func (s *server) ready(r *http.Request, listening func(*http.Request) error) error {
	select {
	case <-s.cache.Loaded():
	default:
		return errors.New("the cache is not loaded yet")
	}
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	if err := s.certificate.Ready(r); err != nil {
		return err
	}
	// Asked once: the probe has no client certificate, so each of its handshakes would be logged as failed.
	if !s.listening.Load() {
		if err := listening(r); err != nil {
			return err
		}
		s.listening.Store(true)
	}
	return nil
}

func serveHTTP(ctx context.Context, addr string, handler http.Handler) error {
	if addr == "" || addr == "0" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 90 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
