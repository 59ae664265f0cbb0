# The webhook answers only callers with a certificate from the CA in the ConfigMap helmlatch-client-ca,
# which you create. Give the API server its certificate first: see docs/security.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: helmlatch}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --client-ca-file=/etc/helmlatch/client-ca/ca.crt}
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
                volumeMounts: [{name: client-ca, mountPath: /etc/helmlatch/client-ca, readOnly: true}]
            volumes: [{name: client-ca, configMap: {name: helmlatch-client-ca}}]
