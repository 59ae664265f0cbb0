#!/usr/bin/env bash
# Usage: APIDIFF=COMMAND apidiff.sh COMMIT
# Fails if a public package has changed in a way that breaks a program written against COMMIT.
set -euo pipefail
cd "$(dirname "$0")/.."

old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive "$1" | tar -x -C "$old"

# The one accepted change: a policy's own DeepCopy and DeepCopyInto hide those of the ObjectMeta that it embeds.
shadowed='(\*ObjectMeta)\.DeepCopy.* to func.*\*HelmReleasePolicy'

broken=0
for package in decode graph policy webhook; do
  [ -d "$old/$package" ] || continue
  (cd "$old" && $APIDIFF -w "$old/$package.api" "./$package")
  changes=$($APIDIFF -incompatible "$old/$package.api" "./$package" | sed "/$shadowed/d")
  if [ -n "$changes" ]; then
    printf '%s:\n%s\n' "$package" "$changes" >&2
    broken=1
  fi
done
exit $broken
