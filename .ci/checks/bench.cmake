# The benchmarks link and run, unoptimised and on little data, and fill every table of their page.
check(bench_smoke 3 "
  cmake -S ${root} -B bench -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS=-Werror \
    -DSAMEBITS_TESTS=OFF -DSAMEBITS_EXAMPLES=OFF -DSAMEBITS_CUDA=OFF \
    -DSAMEBITS_BENCHMARKS=ON -DSAMEBITS_BENCH_SMOKE=ON
  cmake --build bench --target run_bench > bench/output.txt
  cd bench/bench
  cp ${root}/docs/performance.md page.md
  ./bench_report figures.tsv speed.svg page.md
  grep -q 'Smoke run' page.md
  grep -q '^| sum ' figures.md
  grep -q '>scatter-add, rows<' speed.svg
  ! grep -E 'left it out|^[^|]*\\|[^|]*\\| not measured' page.md | grep -vE 'PyTorch|Two threads'")
