# helmlatch writes each path and caBundle. Flux would put back any that stood here.
#
# The annotation keeps AKS from editing each namespaceSelector, which the next apply would conflict with.
#
# The matchConditions keep finalizers, `flux reconcile` and suspending working while no
# replica is up. An error in one refuses the write, so every field is read as optional.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: helmlatch
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  - &releases
    name: releases.mutate.helmlatch.io
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: helmlatch-webhook, namespace: helmlatch-system}
    rules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: [v2]
        resources: [helmreleases]
        operations: [CREATE, UPDATE]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    failurePolicy: Fail
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [helmlatch-system, kube-system]}
    matchConditions:
      - name: not-terminating
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: changed-or-unstamped
        expression: |-
          request.operation != 'UPDATE' ||
          object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}) ||
          [[object, oldObject], [oldObject, object]].exists(o,
            o[0].?spec.orValue({}).exists(k,
              k != 'suspend' && o[0].spec[?k] != o[1].?spec[?k]) ||
            o[0].metadata.?annotations.orValue({}).exists(k,
              !k.startsWith('reconcile.fluxcd.io/') && o[0].metadata.annotations[?k] != o[1].metadata.?annotations[?k])) ||
          // The digest is missing, or left over.
          object.?spec.?postRenderers.hasValue() !=
            object.metadata.?annotations[?'helmlatch.io/post-renderers-digest'].hasValue() ||
          // There are ranges, but no gate.
          (object.metadata.?annotations[?'helmlatch.io/depends-on'].orValue('').contains('version') ||
            object.?spec.?dependsOnVersioned.orValue([]).exists(d, has(d.version)) ||
            object.?spec.?dependsOn.orValue([]).exists(d, has(d.version))) &&
          object.metadata.?annotations[?'helmlatch.io/gate'].orValue('') != 'off' &&
          !object.?spec.?dependsOn.orValue([]).exists(d, d.?readyExpr.orValue('').startsWith('// helmlatch: needs '))
  # What repairs helmlatch or the cluster must not need helmlatch.
  - <<: *releases
    name: system-releases.mutate.helmlatch.io
    timeoutSeconds: 5
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: [helmlatch-system, kube-system]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: helmlatch
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  - &releases
    name: releases.validate.helmlatch.io
    admissionReviewVersions: [v1]
    clientConfig: &validate
      service: {name: helmlatch-webhook, namespace: helmlatch-system}
    rules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: [v2]
        resources: [helmreleases]
        operations: [CREATE, UPDATE, DELETE]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    failurePolicy: Fail
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [helmlatch-system, kube-system]}
    matchConditions:
      - &not-terminating-or-new-dependencies
        name: not-terminating-or-new-dependencies
        expression: |-
          request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp) ||
          // An object that a finalizer still holds can be part of a cycle.
          request.operation == 'UPDATE' && size(object.metadata.?finalizers.orValue([])) > 0 &&
          (['dependsOn', 'dependsOnVersioned'].exists(k, object.?spec[?k] != oldObject.?spec[?k]) ||
            object.metadata.?annotations[?'helmlatch.io/depends-on'] != oldObject.metadata.?annotations[?'helmlatch.io/depends-on'])
      - name: not-cleanup
        expression: |-
          request.operation != 'DELETE' || !(request.userInfo.?username.orValue('') in [
            'system:serviceaccount:kube-system:namespace-controller',
            'system:serviceaccount:kube-system:generic-garbage-collector'])
      - name: changed
        expression: |-
          request.operation != 'UPDATE' ||
          object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}) ||
          [[object, oldObject], [oldObject, object]].exists(o,
            o[0].?spec.orValue({}).exists(k,
              k != 'suspend' && o[0].spec[?k] != o[1].?spec[?k]) ||
            o[0].metadata.?annotations.orValue({}).exists(k,
              !k.startsWith('reconcile.fluxcd.io/') && o[0].metadata.annotations[?k] != o[1].metadata.?annotations[?k]))
  - <<: *releases
    name: system-releases.validate.helmlatch.io
    timeoutSeconds: 5
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: [helmlatch-system, kube-system]}
  - name: sources.validate.helmlatch.io
    admissionReviewVersions: [v1]
    clientConfig: *validate
    rules:
      - apiGroups: [source.toolkit.fluxcd.io]
        apiVersions: [v1, v1beta2]
        resources: [ocirepositories, helmcharts, helmrepositories]
        operations: [CREATE, UPDATE]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    failurePolicy: Ignore
    matchConditions:
      - &not-terminating
        name: not-terminating
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - &spec-changed
        name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
  - name: policies.validate.helmlatch.io
    admissionReviewVersions: [v1]
    clientConfig: *validate
    rules:
      - apiGroups: [helmlatch.io]
        apiVersions: [v1]
        resources: [helmreleasepolicies]
        operations: [CREATE, UPDATE]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Fail
    matchConditions:
      - *not-terminating
      - *spec-changed
  # A Kustomization may be what installs or repairs helmlatch, so this never fails closed.
  - name: kustomizations.validate.helmlatch.io
    admissionReviewVersions: [v1]
    clientConfig: *validate
    rules:
      - apiGroups: [kustomize.toolkit.fluxcd.io]
        apiVersions: [v1]
        resources: [kustomizations]
        operations: [CREATE, UPDATE]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    failurePolicy: Ignore
    matchConditions:
      - *not-terminating-or-new-dependencies
      - name: dependencies-changed
        expression: |-
          size(object.?spec.?dependsOn.orValue([])) > 0 &&
          (request.operation == 'CREATE' || object.?spec.?dependsOn != oldObject.?spec.?dependsOn)
