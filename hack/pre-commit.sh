#!/usr/bin/env bash
# The pre-commit hook: runs the helmlatch of this clone's commit, which it downloads or builds once.
set -euo pipefail
clone=$(cd "$(dirname "$0")/.." && pwd)

# Git points a hook's environment at the repository that is being committed to.
in_clone() { git --git-dir="$clone/.git" "$@"; }
commit=$(in_clone rev-parse HEAD)
folder=$clone/bin/$commit

if [ ! -x "$folder/helmlatch" ]; then
  origin=$(in_clone remote get-url origin)
  # pre-commit's clone has no tags.
  tag=$(in_clone ls-remote --tags origin 'v*' | sed -n "s|^$commit.refs/tags/\([^^]*\).*|\1|p" | tail -n 1) || tag=
  status=0
  "$clone/hack/download.sh" "$origin" "$tag" "$folder" || status=$?
  case $status in
    0) ;;
    3)
      if ! command -v go >/dev/null; then
        echo "helmlatch: $commit has no release, and Go is not installed. The hook helmlatch-source installs it." >&2
        exit 2
      fi
      go build -C "$clone" -buildvcs=false -o "$folder/" ./cmd/helmlatch
      ;;
    *) exit 2 ;;
  esac
fi
exec "$folder/helmlatch" "$@"
