# Eigen's types as arguments, where they fit and where they do not, and a program's own aliases.
set(with_eigen "${flags} ${one_lane} -isystem /usr/include/eigen3")
check(interop_eigen 1 "
  clang++-19 ${with_eigen} -ffp-contract=off -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -pthread \
    ${root}/test/interop/eigen.cpp -o interop_eigen
  ./interop_eigen")
check(compile_fail_eigen 0 "
  ${CMAKE_COMMAND} -DSOURCE=${root}/test/compile_fail/eigen/eigen.cpp \
    '-DCOMMAND=clang++-19;-std=c++20;-fsyntax-only;-I${root}/include;-isystem;/usr/include/eigen3' \
    -P ${root}/test/compile_fail/check.cmake")
check(interop_global_aliases 1 "
  nvcc -std=c++20 -arch=compute_90 --extended-lambda -I${root}/include \
    -Xcompiler=-fsyntax-only -c ${root}/test/interop/global_aliases.cu -o /dev/null")

check(interop_integer_types 1 "
  clang++-19 ${flags} -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -pthread \
    ${root}/test/interop/integer_types.cpp -o integer_types
  ./integer_types")
