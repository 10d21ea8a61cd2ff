# A short, seeded run of libFuzzer on the trace reader and on diff.
check(fuzz_trace 1 "
  clang++-19 ${flags} -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    ${root}/test/trace/fuzz.cpp -o fuzz_trace
  rm -rf trace_corpus && mkdir trace_corpus && cp ${root}/test/trace/version1.trace trace_corpus
  setarch -R ./fuzz_trace -seed=1 -max_total_time=5 -malloc_limit_mb=64 -verbosity=0 trace_corpus")

# The host tests are built without OpenMP.
check(trace_in_openmp_regions 1 "
  clang++-19 ${flags} -O0 -fopenmp -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    ${root}/test/trace/writer_test.cpp -o trace_openmp
  ./trace_openmp '--test-case=thread timing*'")
