apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: helmlatch
  namespace: flux-system
spec:
  interval: 1h
  # Your copy of helmlatch's repository, at the commit that you built the image from.
  url: https://git.example.com/platform/helmlatch
  ref:
    tag: v0.1.0
---
# A Kustomization of its own: one that also held a HelmRelease would need the
# webhook for its dry run, and so could not repair the webhook.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: helmlatch
  namespace: flux-system
spec:
  interval: 10m
  retryInterval: 1m
  sourceRef: {kind: GitRepository, name: helmlatch}
  path: ./config/default
  # Remove this to enforce.
  components: [../components/audit]
  images:
    - {name: helmlatch, newName: registry.example.com/helmlatch, newTag: v0.1.0}
  prune: true
  wait: true
  timeout: 5m
