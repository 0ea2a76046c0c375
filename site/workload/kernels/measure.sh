#!/usr/bin/env bash
# Measures every revision of the kernels, built two ways, into ../../results/kernels.
# Needs git, g++, clang++ and Google Benchmark (Debian: libbenchmark-dev).
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
declare -A builds=([gcc-O2]="g++ -O2" [clang-O3-avx2]="clang++ -O3 -mavx2 -mfma")

measure() {
  git commit --quiet --all --message "$1"
  for machine in "${!builds[@]}"; do
    ${builds[$machine]} bench.cpp kernels.cpp -lbenchmark -lpthread -o "bench-$machine"
  done
  for _ in 1 2 3; do
    for machine in "${!builds[@]}"; do
      folder=$here/../../results/kernels/$machine/$(date -u +%Y%m%dT%H%M%SZ)_$(git rev-parse --short HEAD)
      mkdir -p "$folder"
      compiler=$(${builds[$machine]} --version | head -n 1)
      "./bench-$machine" --benchmark_repetitions=5 --benchmark_min_time=0.2 \
        --benchmark_context="message=$1,compiler=$compiler,build=${builds[$machine]}" \
        --benchmark_out="$folder/kernels.json" >/dev/null
    done
  done
}

cd "$work"
cp "$here"/*.cpp "$here"/*.hpp .
git init --quiet
git add .
measure "Add GEMM and convolution"
for revision in "$here"/revisions/*.patch; do
  git apply "$revision"
  measure "$(head -n 1 "$revision")"
done
