# GKE admits a pod of this priority class only in a namespace that has a quota for it.
# The number is no real limit, since a pod that is refused leaves the webhooks failing closed.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: helmlatch
  namespace: helmlatch-system
spec:
  hard:
    pods: 1G
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
