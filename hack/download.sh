#!/usr/bin/env bash
# Usage: download.sh REPOSITORY_URL REF FOLDER
# Puts the released helmlatch for this machine into FOLDER. It exits 3 if there is none to be had,
# as for a REF that is no version, and 1 if the archive is not the one that the checksums name.
set -euo pipefail

ref=$2 folder=$3
url=${1%.git}/releases/download/$ref
[[ $ref =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || exit 3

case $(uname -s) in
  Linux) os=linux format=tar.gz ;;
  Darwin) os=darwin format=tar.gz ;;
  MINGW* | MSYS*) os=windows format=zip ;;
  *) exit 3 ;;
esac
case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) exit 3 ;;
esac
archive=helmlatch_${ref#v}_${os}_$arch.$format
checksums=flux-helmlatch_${ref#v}_checksums.txt

mkdir -p "$folder"
stage=$(mktemp -d "$folder/download.XXXXXX")
trap 'rm -rf "$stage"' EXIT
for file in "$checksums" "$archive"; do
  curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$stage/$file" --url "$url/$file" || exit 3
done

sum=$(openssl dgst -sha256 -r <"$stage/$archive")
if ! grep -qxF "${sum%% *}  $archive" "$stage/$checksums"; then
  echo "$url/$archive does not match its checksum" >&2
  exit 1
fi
if [ "$format" = zip ]; then
  unzip -q "$stage/$archive" helmlatch.exe -d "$stage"
  mv "$stage/helmlatch.exe" "$folder"
else
  tar -xzf "$stage/$archive" -C "$stage" helmlatch
  mv "$stage/helmlatch" "$folder"
fi
