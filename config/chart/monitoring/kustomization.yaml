# A chart reads no file outside its folder, so what it shares with components/monitoring is here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: helmlatch-system
resources:
  - reader.yaml
  - service.yaml
  - service-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: helmlatch-dashboard
    files: [helmlatch.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
labels:
  - pairs:
      app.kubernetes.io/name: helmlatch
