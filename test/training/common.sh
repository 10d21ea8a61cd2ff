# Shared by the scripts in this folder. They work in a scratch folder.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
digits=$root/examples/data/digits.csv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# The digest that digests.txt has for these options.
pinned() {
  sed -n "s/^\([0-9a-f]\{16\}\) *$*\$/\1/p" "$here/digests.txt" | grep . || fail "not pinned: $*"
}

# Runs a command, and prints the digest in its last line. Its output stays in $scratch/out.
digest() {
  "$@" > "$scratch/out" < /dev/null || fail "exit status $? from $*"
  tail -n 1 "$scratch/out" | sed -n 's/^weights digest: \([0-9a-f]\{16\}\)$/\1/p' | grep . ||
    fail "no digest from $*"
}

# gives DIGEST COMMAND...
gives() {
  local actual
  actual=$(digest "${@:2}")
  [[ $actual == "$1" ]] || fail "${*:2} gave $actual, not $1"
}

# Whether the latest run printed a line that matches.
printed() {
  grep -Eq -- "$1" "$scratch/out" || fail "no line matches '$1' in: $(cat "$scratch/out")"
}

# refuses TEXT COMMAND...
refuses() {
  local status=0
  "${@:2}" > "$scratch/out" 2>&1 < /dev/null || status=$?
  [[ $status == 2 ]] || fail "exit status $status from ${*:2}"
  grep -Fq -- "$1" "$scratch/out" || fail "${*:2} did not say '$1', but: $(cat "$scratch/out")"
}
