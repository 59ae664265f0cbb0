# Prometheus scrapes as this account, so its own token, which may do more, never reaches helmlatch.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmlatch-metrics-reader
---
apiVersion: v1
kind: Secret
metadata:
  name: helmlatch-metrics-reader
  annotations:
    kubernetes.io/service-account.name: helmlatch-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmlatch-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmlatch-metrics-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmlatch-metrics-reader}
subjects:
  - {kind: ServiceAccount, name: helmlatch-metrics-reader, namespace: "helmlatch-system"}
