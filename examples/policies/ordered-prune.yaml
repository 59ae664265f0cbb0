# Makes Flux prune a release only once those that depend on it are gone: the
# webhook refuses the deletion until then, and Flux tries again after its retryInterval.
#
# Needs Flux 2.9 or newer (kustomize-controller 1.9). An older one never tries again: it
# forgets the release, which goes on running. The audit reports that as orphaned-release.
# The releases of a ResourceSet are not held, since the Flux Operator may not try again.
apiVersion: helmlatch.io/v1
kind: HelmReleasePolicy
metadata:
  name: ordered-prune
spec:
  rules:
    has-dependents: {action: deny, inBatch: deny}
