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
benchmark=(-O2 "$here/main.cu" "$here/peers.cu" "$here/host.cpp")

# find_peers FOLDER: sets the benchmark's flags for the libraries that link and load, and names the
# others.
find_peers() {
  local library header function
  peers=() missing_peers=''
  for library in cuBLAS:cublas_v2.h:cublasGetProperty cuRAND:curand.h:curandGetProperty; do
    IFS=: read -r library header function <<<"$library"
    printf '#include <%s>\nint main() { int v = 0; %s(MAJOR_VERSION, &v); }\n' "$header" "$function" \
      >"$1/probe.cpp"
    if timeout 20 "${nvcc[@]}" "$1/probe.cpp" "-l${library,,}" -o "$1/probe" && timeout 10 "$1/probe"; then
      peers+=("-l${library,,}")
    else
      peers+=("-DWITHOUT_${library^^}") missing_peers+=" $library"
    fi &>"$1/$library.log"
  done
}

# find_doctest FOLDER [FILE]: sets the flags of the tests, and copies doctest.h into the folder. It
# fails if there is none.
find_doctest() {
  local places=("$here/doctest.h" "$root/build/test/test/doctest/usr/include/doctest/doctest.h"
                {/usr/local,/usr}/include/doctest/doctest.h) place
  [[ -z ${2-} ]] || places=("$2")
  test_flags=(-I"$root/test" -I"$root/examples" -isystem "$1/include"
              -Xcompiler=-Og,-ffp-contract=off -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
              -DSAMEBITS_SOURCE_DIR="\"$root\"" -ldl)
  for place in "${places[@]}"; do
    if [[ -f $place ]]; then
      install -D -m 644 "$place" "$1/include/doctest/doctest.h"
      return
    fi
  done
  return 1
}
