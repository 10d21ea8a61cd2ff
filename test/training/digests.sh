# Usage: bash digests.sh [--quick] COMMAND...
# Checks that a build of train_lstm gives every digest in digests.txt. With --quick, which is for
# emulators and unoptimised builds, it runs only the lines that stop after a few steps.
source "$(dirname "$0")/common.sh"

wanted='^[0-9a-f]{16}'
if [[ $1 == --quick ]]; then
  wanted+=' .*--steps'
  shift
fi
lines=$(grep -E "$wanted" "$here/digests.txt")
while read -r -a line; do
  gives "${line[0]}" "$@" "$digits" "${line[@]:1}"
done <<< "$lines"
