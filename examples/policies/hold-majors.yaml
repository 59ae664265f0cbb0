# Keeps Flux from moving a release out of the range that one of its dependents asks for.
# Upgrading both then takes two commits, the wider range first: see docs/upgrades.md.
apiVersion: helmlatch.io/v1
kind: HelmReleasePolicy
metadata:
  name: hold-majors
spec:
  rules:
    # By default this only warns of Flux's writes, so that one commit can move both.
    breaks-dependents: {action: deny, inBatch: deny}
    # A release that follows a wider range than its dependents accept could leave theirs with no write to refuse.
    floating-version: {action: deny, inBatch: deny}
    # Both rules go by ranges, so a dependency without one is not held.
    require-constraint: {action: warn}
