#!/usr/bin/env bash
# Measures every revision of the search, into ../../results/search.
# Needs git, and a `python` that has benchbook.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

measure() {
  git commit --quiet --all --message "$1"
  commit=$(git rev-parse --short HEAD)
  for _ in 1 2 3 4 5 6; do
    python bench.py "$here/../../results/search/$commit.json" "$commit" "$1"
  done
}

cd "$work"
cp "$here"/*.py .
git init --quiet
git add .
measure "Add the search"
for revision in "$here"/revisions/*.patch; do
  git apply "$revision"
  measure "$(head -n 1 "$revision")"
done
