{{- if .Values.monitoring.enabled }}
{{- $shared := dict "metadata" (include "helmlatch.metadata" . | fromYaml | merge (dict "labels" (deepCopy .Values.monitoring.labels))) }}
{{- range list "reader" "service" "service-monitor" "alerts" }}
{{- range printf "monitoring/%s.yaml" . | $.Files.Get | replace "helmlatch-system" $.Release.Namespace | splitList "\n---\n" }}
{{- $object := merge (fromYaml .) (deepCopy $shared) }}
{{- if hasPrefix "Cluster" $object.kind }}
{{- $_ := unset $object.metadata "namespace" }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmlatch-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict "grafana_dashboard" "1") $shared.metadata.labels | toJson }}
data:
  helmlatch.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
