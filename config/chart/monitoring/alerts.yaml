apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: helmlatch
spec:
  groups:
    - name: helmlatch
      rules:
        - alert: HelmlatchDown
          expr: absent(helmlatch_cache_ready == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No helmlatch replica is up and following the cluster.
            description: While none is up, changes to HelmReleases are refused, or pass unchecked where the webhook fails open.
        - alert: HelmlatchUnreachable
          expr: sum(rate(apiserver_admission_webhook_request_total{name=~".+[.]helmlatch[.]io", code=~"5.."}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The API server's calls to helmlatch fail.
            description: Check the network path to port 9443 and the caBundle of the webhook configurations.
        - alert: HelmlatchAdmissionErrors
          expr: sum(rate(helmlatch_admission_requests_total{decision="error"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: helmlatch cannot judge some writes.
            description: Its log gives the cause.
        - alert: HelmlatchFluxDenied
          # Flux may try again only after its whole interval.
          expr: sum(increase(helmlatch_admission_batch_denials_total[1h])) > 0
          labels: {severity: warning}
          annotations:
            summary: helmlatch has refused a write by Flux within the last hour.
            description: One refused object stops its whole Kustomization. `flux get kustomizations -A` and helmlatch's log give the rule.
        - alert: HelmlatchSlowAdmission
          expr: histogram_quantile(0.99, sum by (le) (rate(helmlatch_admission_duration_seconds_bucket[10m]))) > 2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The slowest admission calls take {{ $value | humanizeDuration }}.
            description: The API server gives up on a call after 10 seconds.
        - alert: HelmlatchCertificateExpiring
          expr: min(helmlatch_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: helmlatch's serving certificate ends in less than 14 days.
            description: Renewal has failed. The log of helmlatch, or of cert-manager, gives the cause.
        - alert: HelmlatchAuditStale
          # Only the elected replica has the metric, and there may be none.
          expr: time() - (max(helmlatch_audit_last_run_timestamp_seconds) or vector(0)) > 3600 and on () helmlatch_cache_ready
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: helmlatch's audit is not running.
            description: Findings and drift are out of date. Check which replica holds the Lease helmlatch.
        - alert: HelmlatchFindings
          expr: max by (namespace, rule) (helmlatch_findings{severity="error"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Releases in {{ $labels.namespace }} break the rule {{ $labels.rule }}.
            description: Run `helmlatch check --cluster` for the findings and their fixes.
        - alert: HelmlatchStaleGates
          expr: max by (namespace) (helmlatch_stale_gates) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Releases in {{ $labels.namespace }} are not held to their version ranges.
            description: A write got past the webhook. Once `helmlatch check --cluster` says that it enforces, run `helmlatch stamp --cluster`.
        - alert: HelmlatchPostRenderersNotApplied
          expr: max by (namespace) (helmlatch_post_renderer_drift{state="not-applied"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Post-renderers in {{ $labels.namespace }} were attempted but are not applied.
            description: Run `helmlatch drift -n {{ $labels.namespace }}`. The release can be Ready all the same.
