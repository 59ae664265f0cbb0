{{/* Names are fixed: the binary knows them, and a cluster has one helmlatch. */}}
{{- define "helmlatch.label" -}}
app.kubernetes.io/name: helmlatch
{{- end -}}

{{- define "helmlatch.image" -}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
{{- with .Values.image.digest -}}
{{ splitList "@" $image | first }}@{{ . }}
{{- else -}}
{{ $image }}
{{- end -}}
{{- end -}}

{{- define "helmlatch.failurePolicy" -}}
{{ or .Values.failOpen (eq .Values.mode "audit") | ternary "Ignore" "Fail" }}
{{- end -}}

{{- define "helmlatch.webhookMetadata" -}}
name: helmlatch
labels: { {{- include "helmlatch.label" . -}} }
annotations:
  admissions.enforcer/disabled: "true"
{{- if .Values.certManager.enabled }}
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/helmlatch-webhook
{{- end }}
{{- end -}}

{{/* The namespace and labels of a namespaced object. */}}
{{- define "helmlatch.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels: { {{- include "helmlatch.label" . -}} }
{{- end -}}

{{/* What a webhook's two halves do not share, given (list $ operator): NotIn for most namespaces, In for those that fail open. */}}
{{- define "helmlatch.scope" -}}
{{- $root := first . -}}
{{- $system := eq (last .) "In" -}}
timeoutSeconds: {{ ternary 5 10 $system }}
failurePolicy: {{ ternary "Ignore" (include "helmlatch.failurePolicy" $root) $system }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: {{ last . }}
      values: {{ prepend $root.Values.failOpenNamespaces $root.Release.Namespace | uniq | toJson }}
{{- end -}}

{{/* CEL: the write is no UPDATE, or it changes more than suspend and Flux's reconcile requests. */}}
{{- define "helmlatch.changed" -}}
request.operation != 'UPDATE' ||
object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}) ||
[[object, oldObject], [oldObject, object]].exists(o,
  o[0].?spec.orValue({}).exists(k,
    k != 'suspend' && o[0].spec[?k] != o[1].?spec[?k]) ||
  o[0].metadata.?annotations.orValue({}).exists(k,
    !k.startsWith('reconcile.fluxcd.io/') && o[0].metadata.annotations[?k] != o[1].metadata.?annotations[?k]))
{{- end -}}

{{- define "helmlatch.notTerminatingOrNewDependencies" -}}
name: not-terminating-or-new-dependencies
expression: |-
  request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp) ||
  // An object that a finalizer still holds can be part of a cycle.
  request.operation == 'UPDATE' && size(object.metadata.?finalizers.orValue([])) > 0 &&
  (['dependsOn', 'dependsOnVersioned'].exists(k, object.?spec[?k] != oldObject.?spec[?k]) ||
    object.metadata.?annotations[?'helmlatch.io/depends-on'] != oldObject.metadata.?annotations[?'helmlatch.io/depends-on'])
{{- end -}}

{{- define "helmlatch.notTerminating" -}}
name: not-terminating
expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
{{- end -}}
