# bench/gpu/run with stand-ins for the toolkit, whose programs pass, fail and hang.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir bin
touch doctest.h
PATH=$work/bin:$PATH

tool() { { echo '#!/bin/bash'; cat; } >"bin/$1"; chmod +x "bin/$1"; }
tool __nvcc_device_query </dev/null
tool nvidia-smi </dev/null
tool nproc <<<'echo 16'
tool python3 <<<'exit 1'
tool compute-sanitizer <<<'[[ $2 != racecheck ]] || exec sleep 100'
tool nvcc <<'END'
[[ $* != *-lcublas* ]] || exit 1
[[ ${*: -2:1} == -o ]] || exit 0
case ${*: -1} in
  scan) echo "scan does not compile"; exit 1 ;;
  scatter) exec sleep 100 ;;
  matmul) body='yes wrong | head -c 5000000; exit 1' ;;
  block) body='trap "" TERM; sleep 100 & echo $! >orphan; wait' ;;
  benchmark) body="echo 'a row, built with: ${*: -4:2}'; sleep \${BENCHMARK_SECONDS-0}" ;;
  *) body=: ;;
esac
printf '#!/bin/bash\n%s\n' "$body" >"${*: -1}"
chmod +x "${*: -1}"
END

fail() { echo "FAILED: $*"; cat printed; exit 1; }
has() { grep -Eq -- "$1" "${2-printed}" || fail "nothing in ${2-printed} matches '$1'"; }
is_gone() { [[ ! -e /proc/$(<out/orphan) ]] || grep -q '^State:.Z' "/proc/$(<out/orphan)/status"; }
run=("$root/bench/gpu/run" --out out --archive kept/logs.tar.gz --doctest doctest.h)
summary() { tar -xzOf kept/logs.tar.gz summary.txt >summary; }

# Each stage has its time, whatever those before it do.
start=$SECONDS
BENCHMARK_SECONDS=100 "${run[@]}" --limit 40 --only golden_1,benchmark,scan,scatter,matmul,block,core,pytorch \
  >printed && fail "the status is 0"
((SECONDS - start <= 50)) || fail "it took $((SECONDS - start)) seconds"
has ' s  golden_1 run +ok'
has '\| scan does not compile'
summary
has '^golden_1( +ok [0-9]+s){5} +TIMEOUT' summary
has '^benchmark +ok [0-9]+s +TIMEOUT' summary
has '^a row, built with: -DWITHOUT_CUBLAS -lcurand' summary
has '^scan +FAILED' summary
has '^scatter +TIMEOUT' summary
has '^matmul +ok [0-9]+s +FAILED' summary
has '^block +ok [0-9]+s +TIMEOUT' summary
has '^core +ok [0-9]+s +ok' summary
(($(tar -xzOf kept/logs.tar.gz ./matmul.run.log | wc -c) < 500000)) || fail "a log is not cut"
is_gone || fail "a test's child lives on"

# A missing peer is no failure.
"${run[@]}" --only golden,benchmark,core,pytorch --emulator env >printed || fail "the status is not 0"
has '^golden_4 +ok +ok'
has '^The benchmark runs without cuBLAS\.'
has '^pytorch +- +skipped'

# A signal leaves the results so far.
rm kept/logs.tar.gz out/orphan
"${run[@]}" --only golden_1,block >printed &
for _ in {1..200}; do
  if [[ -s out/orphan ]] && grep -q 'golden_1 run' printed; then break; fi
  sleep 0.1
done
kill $!
wait $! && fail "the status is 0"
summary
has '^golden_1 +ok [0-9]+s +ok' summary
has '^block +ok [0-9]+s +STOPPED' summary
is_gone || fail "a test's child lives on"
