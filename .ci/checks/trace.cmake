# The trace reader and diff.
fuzz(trace test/trace/fuzz.cpp -O0 test/trace/version1.trace -max_total_time=5 -malloc_limit_mb=64)

# The host tests are built without OpenMP.
check(trace_in_openmp_regions 1 "
  clang++-19 ${flags} ${one_lane} -O0 -fopenmp -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    ${root}/test/trace/writer_test.cpp -o trace_openmp
  ./trace_openmp '--test-case=thread timing*'")
