{{- $halves := list (list "releases" "NotIn") (list "system-releases" "In") -}}
{{- $service := printf "name: helmlatch-webhook, namespace: %q" .Release.Namespace -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "helmlatch.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- range $halves }}
  - name: {{ first . }}.mutate.helmlatch.io
    {{- include "helmlatch.scope" (list $ (last .)) | nindent 4 }}
    admissionReviewVersions: [v1]
    clientConfig:
      service: { {{- $service -}} }
    rules:
      - {apiGroups: [helm.toolkit.fluxcd.io], apiVersions: [v2], resources: [helmreleases], operations: [CREATE, UPDATE]}
    sideEffects: None
    reinvocationPolicy: IfNeeded
    matchConditions:
      - {{- include "helmlatch.notTerminating" . | nindent 8 }}
      - name: changed-or-unstamped
        expression: |-
          {{- include "helmlatch.changed" . | nindent 10 }} ||
          // The digest is missing, or left over.
          object.?spec.?postRenderers.hasValue() !=
            object.metadata.?annotations[?'helmlatch.io/post-renderers-digest'].hasValue() ||
          // There are ranges, but no gate.
          (object.metadata.?annotations[?'helmlatch.io/depends-on'].orValue('').contains('version') ||
            object.?spec.?dependsOnVersioned.orValue([]).exists(d, has(d.version)) ||
            object.?spec.?dependsOn.orValue([]).exists(d, has(d.version))) &&
          object.metadata.?annotations[?'helmlatch.io/gate'].orValue('') != 'off' &&
          !object.?spec.?dependsOn.orValue([]).exists(d, d.?readyExpr.orValue('').startsWith('// helmlatch: needs '))
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "helmlatch.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- range $halves }}
  - name: {{ first . }}.validate.helmlatch.io
    {{- include "helmlatch.scope" (list $ (last .)) | nindent 4 }}
    admissionReviewVersions: [v1]
    clientConfig:
      service: { {{- $service -}} }
    rules:
      - {apiGroups: [helm.toolkit.fluxcd.io], apiVersions: [v2], resources: [helmreleases], operations: [CREATE, UPDATE, DELETE]}
    sideEffects: NoneOnDryRun
    matchConditions:
      - {{- include "helmlatch.notTerminatingOrNewDependencies" . | nindent 8 }}
      - name: not-cleanup
        expression: |-
          request.operation != 'DELETE' || !(request.userInfo.?username.orValue('') in [
            'system:serviceaccount:kube-system:namespace-controller',
            'system:serviceaccount:kube-system:generic-garbage-collector'])
      - name: changed
        expression: |-
          {{- include "helmlatch.changed" . | nindent 10 }}
  {{- end }}
  - name: sources.validate.helmlatch.io
    timeoutSeconds: 5
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    clientConfig:
      service: { {{- $service -}} }
    rules:
      - {apiGroups: [source.toolkit.fluxcd.io], apiVersions: [v1, v1beta2], resources: [ocirepositories, helmcharts, helmrepositories], operations: [CREATE, UPDATE]}
    sideEffects: NoneOnDryRun
    matchConditions:
      - {{- include "helmlatch.notTerminating" . | nindent 8 }}
      - name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  - name: policies.validate.helmlatch.io
    timeoutSeconds: 10
    failurePolicy: {{ include "helmlatch.failurePolicy" . }}
    admissionReviewVersions: [v1]
    clientConfig:
      service: { {{- $service -}} }
    rules:
      - {apiGroups: [helmlatch.io], apiVersions: [v1], resources: [helmreleasepolicies], operations: [CREATE, UPDATE]}
    sideEffects: None
    matchConditions:
      - {{- include "helmlatch.notTerminating" . | nindent 8 }}
      - name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  - name: kustomizations.validate.helmlatch.io
    timeoutSeconds: 5
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    clientConfig:
      service: { {{- $service -}} }
    rules:
      - {apiGroups: [kustomize.toolkit.fluxcd.io], apiVersions: [v1], resources: [kustomizations], operations: [CREATE, UPDATE]}
    sideEffects: NoneOnDryRun
    matchConditions:
      - {{- include "helmlatch.notTerminatingOrNewDependencies" . | nindent 8 }}
      - name: dependencies-changed
        expression: |-
          size(object.?spec.?dependsOn.orValue([])) > 0 &&
          (request.operation == 'CREATE' || object.?spec.?dependsOn != oldObject.?spec.?dependsOn)
