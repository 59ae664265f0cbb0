{{- /* GKE admits a pod of a system priority class only in a namespace that has a quota for it. */}}
{{- if .Values.priorityClassName }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: helmlatch
  {{- include "helmlatch.metadata" . | nindent 2 }}
spec:
  hard:
    pods: 1G
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
