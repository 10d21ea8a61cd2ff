# The simulator itself. Its self-test has faults on purpose, so only its own sources are linted.
check(ptxsim_selftest 3 "PTXSIM_LIBRARY=${built}/ptxsim/libcudart.so.13 ${root}/test/ptxsim/selftest/run 90")

file(GLOB simulator ${root}/test/ptxsim/src/*.cpp)
list(FILTER simulator EXCLUDE REGEX "/api_unsupported")  # it declares the runtime anew
include_all(ptxsim ${simulator})
check(tidy_ptxsim 2 "clang-tidy-22 --quiet --config-file=${root}/test/ptxsim/.clang-tidy \
  UnifiedSource_ptxsim.cpp -- -std=c++20 -isystem ${toolkit}/include")
