package webhook

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/server/certs"
	"github.com/helmlatch/helmlatch/internal/server/claims"
	"github.com/helmlatch/helmlatch/policy"
)

// metricsHandler serves /metrics to those whom RBAC lets get that URL.
func metricsHandler(config *rest.Config, registry prometheus.Gatherer, log logr.Logger) (http.Handler, error) {
	// Each unknown token costs a review, and strangers must not use up helmlatch's share of the API server.
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 10, 10
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	filter, err := filters.WithAuthenticationAndAuthorization(config, client)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return filter(log, mux)
}

// metrics count admission's answers.
type metrics struct {
	requests, findings *prometheus.CounterVec
	duration           *prometheus.HistogramVec
	// batchDenials has no labels, so that it is there at 0 and an alert sees its first increase.
	batchDenials prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	return &metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "helmlatch_admission_requests_total", Help: "Admission calls, by whether they were allowed, denied or ended in an error.",
		}, []string{"path", "kind", "operation", "decision"}),
		findings: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "helmlatch_admission_findings_total", Help: "Findings in admission. In audit mode, deny is what would have been refused.",
		}, []string{"rule", "action"}),
		batchDenials: factory.NewCounter(prometheus.CounterOpts{
			Name: "helmlatch_admission_batch_denials_total", Help: "Denials of writes by Flux, or by another tool that applies a set, dry runs included.",
		}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "helmlatch_admission_duration_seconds", Help: "Time taken to answer an admission call.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
		}, []string{"path"}),
	}
}

func (m *metrics) observe(path string, req *request, decision string, verdict policy.Verdict, took time.Duration) {
	// No label takes its value from a request unchecked.
	operation := "other"
	if slices.Contains([]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete}, req.Operation) {
		operation = string(req.Operation)
	}
	m.requests.WithLabelValues(path, cmp.Or(string(req.kind()), "other"), operation, decision).Inc()
	m.duration.WithLabelValues(path).Observe(took.Seconds())
	for _, d := range verdict.Denials {
		m.findings.WithLabelValues(d.Rule, "deny").Inc()
	}
	for _, d := range verdict.Warnings {
		action := "warn"
		if d.Waived {
			action = "waived"
		}
		m.findings.WithLabelValues(d.Rule, action).Inc()
	}
}

func registerGauges(registry prometheus.Registerer, cache *cluster.Cache, ledger *claims.Ledger, certificate *certs.Source) {
	gauge := func(name, help string, labels prometheus.Labels, value func() float64) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, value)
	}
	gauge("helmlatch_cache_ready", "1 while the cache is loaded and none of its watches is broken.", nil, func() float64 {
		if cache.Current() {
			return 1
		}
		return 0
	})
	for _, kind := range cluster.Kinds() {
		gauge("helmlatch_cache_objects", "Objects in the cache.", prometheus.Labels{"kind": string(kind)},
			func() float64 { return float64(cache.Count(kind)) })
	}
	gauge("helmlatch_claims", "Claims in the ledger, as this replica last saw it.", nil, func() float64 { return float64(ledger.Size()) })
	gauge("helmlatch_certificate_expiry_timestamp_seconds", "When the serving certificate expires.", nil, certificate.Expiry)
}
