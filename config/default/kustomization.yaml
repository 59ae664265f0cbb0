apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - rbac.yaml
  - account-policy.yaml
  - certificate.yaml
  - quota.yaml
  - deployment.yaml
  - service.yaml
  - webhooks.yaml
labels:
  - pairs:
      app.kubernetes.io/name: helmlatch
