image:
  repository: helmlatch
  # The chart's appVersion if empty.
  tag: ""
  # sha256:... It decides which image runs, whatever the tag says.
  digest: ""
imagePullSecrets: []
replicas: 2

# enforce, or audit: report findings, refuse and change nothing, and fail open.
mode: enforce
# Let writes pass unchecked while no replica is up.
failOpen: false
# These always fail open, and so does the chart's own namespace.
failOpenNamespaces: [kube-system]
# More flags for `helmlatch serve`.
extraArgs: []

certManager:
  # Let cert-manager issue the certificate and inject the CA.
  enabled: false
monitoring:
  # A ServiceMonitor, alert rules and a Grafana dashboard.
  enabled: false
  # For a Prometheus that selects these by label.
  labels: {}
networkPolicy:
  enabled: false
  # Who may reach each port, as the "from" of a NetworkPolicy. An empty list allows all.
  # Name the API server in webhookFrom. If that is wrong, no release can be written: see docs/security.md.
  webhookFrom: []
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
clientCA:
  # A ConfigMap of yours with a ca.crt. The webhook then answers only callers with a
  # certificate from that CA, so give the API server one first: see docs/security.md.
  configMap: ""
  # The common names that such a certificate may have. An empty list allows any.
  names: []

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
# It gets a ResourceQuota, without which GKE refuses pods of a system class.
priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# app.kubernetes.io/name selects the pods, and cannot be replaced.
podLabels: {}
podAnnotations: {}

# For a control plane that cannot reach the pods' network. Each replica then needs a node of its
# own with the three ports free, and its namespace cannot enforce a Pod Security level.
hostNetwork: false
ports:
  webhook: 9443
  health: 9440
  metrics: 8080

# Helm merges your values into these two. To drop a key, set it to null.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
