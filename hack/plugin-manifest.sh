#!/usr/bin/env bash
# Usage: plugin-manifest.sh FOLDER/flux-helmlatch_VERSION_checksums.txt
# Prints the manifest from which `flux plugin install helmlatch` takes that release.
set -euo pipefail

checksums=${1:?name the checksums of a release}
version=${checksums##*flux-helmlatch_}
version=${version%_checksums.txt}
project=https://github.com/helmlatch/helmlatch

cat <<END
apiVersion: cli.fluxcd.io/v1beta1
kind: Plugin
name: helmlatch
description: Check the dependencies between HelmReleases, and show what a commit will do
homepage: $project
source: $project
bin: flux-helmlatch
versions:
  - version: $version
    platforms:
END
grep -E '  flux-helmlatch_.*\.(tar\.gz|zip)$' "$checksums" | LC_ALL=C sort -k 2 | while read -r sum archive; do
  IFS=_. read -r os arch _ <<<"${archive#flux-helmlatch_"$version"_}"
  cat <<END
      - os: $os
        arch: $arch
        url: $project/releases/download/v$version/$archive
        checksum: sha256:$sum
END
done
