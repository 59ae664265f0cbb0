# cert-manager issues the certificate and injects the CA, and helmlatch loses its right to the Secret.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificates.yaml
labels:
  - pairs:
      app.kubernetes.io/name: helmlatch
patches:
  - target: {kind: Secret, name: helmlatch-webhook-tls}
    patch: |
      {$patch: delete, apiVersion: v1, kind: Secret, metadata: {name: helmlatch-webhook-tls}}
  - target: {kind: .*WebhookConfiguration, name: helmlatch}
    patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: helmlatch
        annotations:
          cert-manager.io/inject-ca-from: helmlatch-system/helmlatch-webhook
  - target: {kind: Role, name: helmlatch}
    patch: |
      - {op: test, path: /rules/4/resources/0, value: secrets}
      - {op: remove, path: /rules/4}
  - target: {kind: Deployment, name: helmlatch}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cert-dir=/etc/helmlatch/tls}
  # A merge, so that other components' volumes stay.
  - target: {kind: Deployment, name: helmlatch}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: helmlatch}
      spec:
        template:
          spec:
            containers:
              - name: helmlatch
                volumeMounts: [{name: tls, mountPath: /etc/helmlatch/tls, readOnly: true}]
            volumes: [{name: tls, secret: {secretName: helmlatch-webhook-tls}}]
