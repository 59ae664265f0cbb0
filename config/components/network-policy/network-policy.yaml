apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: helmlatch
  namespace: helmlatch-system
  labels:
    app.kubernetes.io/name: helmlatch
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: helmlatch
  policyTypes: [Ingress]
  # Users patch these rules by index, so keep their order.
  ingress:
    # The webhook is open to all until you add "from". No selector finds the API
    # server on every cluster, and a wrong one would stop every write to a release.
    - ports: [{port: 9443, protocol: TCP}]
    - ports: [{port: 8080, protocol: TCP}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
    # The probes, which reveal nothing.
    - ports: [{port: 9440, protocol: TCP}]
