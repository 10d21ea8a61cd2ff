#!/usr/bin/env bash
# Usage: finite_elements.sh [--quick] COMMAND...
# Checks that the command, a build of examples/finite_elements.cpp, prints the manual's lines.
# --quick takes only the smallest mesh.
set -euo pipefail
manual=$(dirname "${BASH_SOURCE[0]}")/../../docs/strict.md

runs=("--side 12" "--side 64" "--side 200 --threads 3")
if [[ $1 == --quick ]]; then
  runs=("${runs[0]}")
  shift
fi
for options in "${runs[@]}"; do
  line=$("$@" $options)
  if [[ -z $line ]] || ! grep -qFx -- "$line" "$manual"; then
    echo "With $options, the program printed what docs/strict.md does not: $line" >&2
    exit 1
  fi
done
