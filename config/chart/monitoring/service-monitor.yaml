apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: helmlatch
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: helmlatch
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      # A finding's namespace label is the release's, not the pod's.
      honorLabels: true
      scheme: https
      authorization:
        credentials: {name: helmlatch-metrics-reader, key: token}
      tlsConfig:
        serverName: helmlatch-webhook.helmlatch-system.svc
        ca:
          secret: {name: helmlatch-webhook-tls, key: ca.crt}
