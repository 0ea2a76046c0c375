#!/usr/bin/env bash
# Measures every revision of the kernels with perf stat, into ../../results/perf.
# Needs git, g++ and perf (Debian: linux-perf).
set -euo pipefail
export LC_ALL=C TZ=UTC

here=$(cd "$(dirname "$0")" && pwd)
site=$here/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
machine=gcc-O2-aligned
# What a virtual machine without a PMU can count. On real hardware, add cycles and instructions.
events=${EVENTS:-task-clock,context-switches,cpu-migrations,page-faults,msr/tsc/}
# ../kernels/measure.sh made a commit of each revision. Its names put both tools' runs side by side.
mapfile -t commits < <(printf '%s\n' "$site"/results/kernels/gcc-O2/* | sed 's/.*_//' | uniq | tail -n 5)

measure() {
  # Where a loop happens to land in memory can change its time by half, and hide the revisions.
  g++ -O2 -falign-loops=64 repeat.cpp kernels.cpp -o repeat
  for _ in 1 2 3; do
    folder=$site/results/perf/$machine/$(date +%Y%m%dT%H%M%SZ)_$1
    mkdir -p "$folder"
    for kernel in gemm conv2d gemm conv2d gemm conv2d; do
      perf stat --event "$events" --append --output "$folder/perf.txt" ./repeat "$kernel"
    done
    sleep 1 # A folder's name tells runs apart to the second.
  done
}

cd "$work"
cp "$here"/repeat.cpp "$here"/../kernels/kernels.?pp .
measure "${commits[0]}"
revisions=("$here"/../kernels/revisions/*.patch)
for index in "${!revisions[@]}"; do
  git apply "${revisions[index]}"
  measure "${commits[index + 1]}"
done
