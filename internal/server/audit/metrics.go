package audit

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/policy"
)

// metricsOf returns one audit's metrics. No label names a release, so their number
// is bounded by the rules and the namespaces.
func metricsOf(state *cluster.State, findings []policy.Finding, started time.Time) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	gauge("helmlatch_audit_last_run_timestamp_seconds", "When the last audit began.").WithLabelValues().Set(float64(started.UnixMilli()) / 1000)

	counts := gauge("helmlatch_findings", "Findings of the last audit.", "rule", "severity", "namespace")
	staleGates := gauge("helmlatch_stale_gates", "Releases whose gates are not those of their version ranges.", "namespace")
	for _, f := range findings {
		for _, count := range f.Counts() {
			counts.WithLabelValues(f.Rule, string(f.Severity), f.Object.Namespace).Add(float64(count))
			if f.Rule == policy.StaleGates {
				staleGates.WithLabelValues(f.Object.Namespace).Add(float64(count))
			}
		}
	}

	drifts := gauge("helmlatch_post_renderer_drift", "Releases by what their status says of their post-renderers.", "state", "namespace")
	for ref, o := range state.Objects() {
		if o.Release() == nil || o.Terminating {
			continue
		}
		if s, _ := drift.Of(o); s != drift.InSync {
			drifts.WithLabelValues(string(s), ref.Namespace).Inc()
		} else if o.PostRendering.Digest != "" { // The status alone cannot tell in-sync from no-effect or overridden.
			drifts.WithLabelValues("deployed", ref.Namespace).Inc()
		}
	}
	return registry
}

// Describe implements prometheus.Collector. It describes nothing, since the metrics come and go with the lease.
func (*Auditor) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. Only the elected replica has values, so sums count nothing twice.
func (a *Auditor) Collect(out chan<- prometheus.Metric) {
	if metrics := a.metrics.Load(); metrics != nil {
		metrics.Collect(out)
	}
}
