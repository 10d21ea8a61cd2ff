# What the scripts in this folder share.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
PATH=$PATH:/usr/local/cuda/bin
nvcc=(nvcc -std=c++20 --extended-lambda -cudart shared -I"$root/include" --diag-error=20013,20015)

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Prints the comment at the top of the script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

command -v nvcc >/dev/null || die "nvcc is not on PATH"
toolkit=$(realpath "$(dirname "$(realpath "$(command -v nvcc)")")/..")
nvcc+=(-Xlinker "-rpath=$toolkit/lib64:$toolkit/lib")
benchmark=(-O2 "$here/main.cu" "$here/peers.cu" "$here/host.cpp" -lcublas -lcurand)

# find_doctest FOLDER [FILE]: copies doctest.h into the folder, and sets the flags of the tests.
find_doctest() {
  local places=("$here/doctest.h" "$root/build/test/test/doctest/usr/include/doctest/doctest.h"
                {/usr/local,/usr}/include/doctest/doctest.h) place
  [[ -z ${2-} ]] || places=("$2")
  for place in "${places[@]}"; do
    [[ -f $place ]] || continue
    install -D -m 644 "$place" "$1/include/doctest/doctest.h"
    test_flags=(-I"$root/test" -I"$root/examples" -isystem "$1/include"
                -Xcompiler=-Og,-ffp-contract=off -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
                -DSAMEBITS_SOURCE_DIR="\"$root\"" -ldl)
    return
  done
  die "doctest.h is not at: ${places[*]}"
}
