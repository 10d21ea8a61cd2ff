# The simulator itself. Its self-test has faults on purpose, so only its own sources are linted.
check(ptxsim_selftest 3 "PTXSIM_LIBRARY=${built}/ptxsim/libcudart.so.13 ${root}/test/ptxsim/selftest/run 90")

file(GLOB simulator ${root}/test/ptxsim/src/*.cpp)
list(FILTER simulator EXCLUDE REGEX "/api_unsupported")  # it declares the runtime anew
include_all(ptxsim ${simulator})
check(tidy_ptxsim 2 "clang-tidy-22 --quiet --config-file=${root}/test/ptxsim/.clang-tidy \
  UnifiedSource_ptxsim.cpp -- -std=c++20 -isystem ${toolkit}/include")

# Launches are shaped by the number of multiprocessors, and a large GPU has this many.
check(golden_on_132_multiprocessors 1 "
  ${root}/test/ptxsim/run --library ${built}/ptxsim/libcudart.so.13 --seed 4 --sms 132 ${built}/test_cuda \
    --test-case='the device gives the pinned answers' | tee golden_132.log
  grep -Eq 'test cases: +1 [|] +1 passed' golden_132.log")
