#!/usr/bin/env bash
# Usage: train_cnn.sh [--quick] COMMAND...
# Checks the digests of the command, a build of examples/train_cnn.cpp. They never change, and
# train_cnn_test.cpp has them from the references. --quick takes only the short run.
set -euo pipefail
readme=$(dirname "${BASH_SOURCE[0]}")/../../README.md

expect() {
  local wanted=$1 printed
  shift
  printed=$("$@")
  if [[ $printed != *"weights digest: $wanted" ]]; then
    echo "$* printed this, and not $wanted: $printed" >&2
    exit 1
  fi
}

if [[ $1 == --quick ]]; then
  expect 0ee5d42ec85da713 "${@:2}" --quick
  exit
fi
whole=63b0635590b1fa54
grep -qF $whole "$readme"
for threads in 1 3; do expect $whole "$@" --threads $threads; done
expect 0ee5d42ec85da713 env SAMEBITS_ISA=scalar "$@" --quick --threads 2
