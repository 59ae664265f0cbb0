#!/usr/bin/env bash
# Usage: REGISTRY=HOST/PATH publish.sh TAG
# Pushes and signs the chart and the manifests, which both name the image REGISTRY/helmlatch:TAG.
# PLAIN_HTTP=true is for a registry without TLS.
set -euo pipefail
cd "$(dirname "$0")/.."

tag=${1:?usage: REGISTRY=HOST/PATH hack/publish.sh TAG}
image=${REGISTRY:?set REGISTRY to HOST/PATH}/helmlatch
http=--plain-http=${PLAIN_HTTP:-false}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

sign() {
  local pinned
  pinned=$(oras resolve "$http" --full-reference "$1")
  cosign sign --yes "$pinned"
}

digest=$(oras resolve "$http" "$image:$tag")
cp -R config "$stage"
sed "s|^  repository: helmlatch$|  repository: $image|" config/chart/values.yaml >"$stage/config/chart/values.yaml"
sed "s|image: helmlatch:.*|image: $image:$tag@$digest|" config/default/deployment.yaml >"$stage/config/default/deployment.yaml"
source=$(git remote get-url origin)
revision=$tag@sha1:$(git rev-parse HEAD)
cd "$stage"

helm package config/chart --version "${tag#v}" --app-version "$tag"
helm push "$http" "helmlatch-${tag#v}.tgz" "oci://$REGISTRY/charts"
sign "$REGISTRY/charts/helmlatch:${tag#v}"

# The format of flux push artifact, which an OCIRepository reads.
tar -czf manifests.tar.gz config
echo '{}' >config.json
oras push "$http" "$REGISTRY/manifests/helmlatch:$tag" \
  --config config.json:application/vnd.cncf.flux.config.v1+json \
  --annotation "org.opencontainers.image.source=$source" --annotation "org.opencontainers.image.revision=$revision" \
  manifests.tar.gz:application/vnd.cncf.flux.content.v1.tar+gzip
sign "$REGISTRY/manifests/helmlatch:$tag"
