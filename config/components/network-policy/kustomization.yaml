# Limits who can reach the pods. docs/security.md shows how to name the API server's addresses.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network-policy.yaml
