#!/bin/sh
# Generates Flux's CRDs from the API modules in go.mod. The arguments are the command for controller-gen.
set -eu

# The modules still have the types of the versions that Flux has removed, marked to be skipped.
# A copy with another mark makes them versions that are not served.
old=bin/flux-apis
trap 'rm -rf "$old"' EXIT
for controller in helm kustomize source; do
  for version in v1beta1 v1beta2 v2beta1 v2beta2; do
    for file in "$(go list -m -f '{{.Dir}}' "github.com/fluxcd/$controller-controller/api")/$version"/*.go; do
      [ -f "$file" ] || continue
      mkdir -p "$old/$controller/$version"
      sed 's/+kubebuilder:skipversion/+kubebuilder:unservedversion/' "$file" >"$old/$controller/$version/${file##*/}"
    done
  done
done

"$@" crd:maxDescLen=0 output:crd:dir=internal/schema/crds \
  paths=github.com/fluxcd/helm-controller/api/v2 \
  paths=github.com/fluxcd/kustomize-controller/api/v1 \
  paths=github.com/fluxcd/source-controller/api/v1 \
  paths=github.com/fluxcd/source-watcher/api/v2/v1beta1 \
  "paths=./$old/..."
