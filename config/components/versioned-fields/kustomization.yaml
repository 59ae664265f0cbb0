# Adds spec.dependsOnVersioned and spec.dependsOn[].version to Flux's HelmRelease CRD.
# List it under `components` in the kustomization that holds gotk-components.yaml,
# so that Flux keeps the fields when it upgrades itself. See docs/compatibility.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: helmrelease-crd.yaml
    target:
      group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      name: helmreleases.helm.toolkit.fluxcd.io
