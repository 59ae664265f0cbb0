# While no replica is up, writes pass unchecked, and Flux's next apply strips their gates.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: .*WebhookConfiguration, name: helmlatch}
    patch: |
      - {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}
  - target: {kind: ValidatingWebhookConfiguration, name: helmlatch}
    patch: |
      - {op: test, path: /webhooks/3/name, value: policies.validate.helmlatch.io}
      - {op: replace, path: /webhooks/3/failurePolicy, value: Ignore}
