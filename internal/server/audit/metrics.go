package audit

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/policy"
)

// totals are one audit's metrics. No label names a release, so their number
// is bounded by the rules and the namespaces.
type totals struct {
	time     time.Time
	findings map[findingLabels]int
	drifts   map[driftLabels]int
	// staleGates is by namespace.
	staleGates map[string]int
}

type findingLabels struct {
	rule      string
	severity  policy.Severity
	namespace string
}

// deployed stands for in-sync, which the audit cannot tell from no-effect or overridden: it reads only the status.
const deployed drift.State = "deployed"

type driftLabels struct {
	state     drift.State
	namespace string
}

func (r result) totals() *totals {
	t := &totals{r.time, map[findingLabels]int{}, r.drifts, map[string]int{}}
	for _, f := range r.findings {
		for _, count := range f.Counts() {
			t.findings[findingLabels{f.Rule, f.Severity, f.Object.Namespace}] += count
			if f.Rule == policy.StaleGates {
				t.staleGates[f.Object.Namespace] += count
			}
		}
	}
	return t
}

func descriptions() (findings, drifts, staleGates, lastRun *prometheus.Desc) {
	return prometheus.NewDesc("helmlatch_findings", "Findings of the last audit.", []string{"rule", "severity", "namespace"}, nil),
		prometheus.NewDesc("helmlatch_post_renderer_drift", "Releases by what their status says of their post-renderers.", []string{"state", "namespace"}, nil),
		prometheus.NewDesc("helmlatch_stale_gates", "Releases whose gates are not those of their version ranges.", []string{"namespace"}, nil),
		prometheus.NewDesc("helmlatch_audit_last_run_timestamp_seconds", "When the last audit began.", nil, nil)
}

// Describe implements prometheus.Collector.
func (a *Auditor) Describe(out chan<- *prometheus.Desc) {
	findings, drifts, staleGates, lastRun := descriptions()
	out <- findings
	out <- drifts
	out <- staleGates
	out <- lastRun
}

// Collect implements prometheus.Collector. Only the elected replica has values, so sums count nothing twice.
func (a *Auditor) Collect(out chan<- prometheus.Metric) {
	t := a.totals.Load()
	if t == nil {
		return
	}
	findings, drifts, staleGates, lastRun := descriptions()
	for l, n := range t.findings {
		out <- prometheus.MustNewConstMetric(findings, prometheus.GaugeValue, float64(n), l.rule, string(l.severity), l.namespace)
	}
	for l, n := range t.drifts {
		out <- prometheus.MustNewConstMetric(drifts, prometheus.GaugeValue, float64(n), string(l.state), l.namespace)
	}
	for namespace, n := range t.staleGates {
		out <- prometheus.MustNewConstMetric(staleGates, prometheus.GaugeValue, float64(n), namespace)
	}
	out <- prometheus.MustNewConstMetric(lastRun, prometheus.GaugeValue, float64(t.time.UnixMilli())/1000)
}
