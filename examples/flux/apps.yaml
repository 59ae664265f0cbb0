# Whatever applies HelmReleases or HelmReleasePolicies waits for helmlatch.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  # Without this, a dry run that the webhook refused or missed is tried again only after the interval.
  retryInterval: 1m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  prune: true
  dependsOn:
    - name: helmlatch
      # Ready, or suspended: in an emergency a broken helmlatch must not hold this. Needs Flux 2.7.
      readyExpr: >-
        dep.spec.?suspend.orValue(false) ||
        dep.status.observedGeneration == dep.metadata.generation &&
        dep.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
