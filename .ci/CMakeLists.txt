# The checks that are too slow for the README's test command, as tests that each build what they
# need. They use that command's build tree, so .ci/run calls it first.
cmake_minimum_required(VERSION 3.25)
project(samebits_checks NONE)
enable_testing()
include(../test/unify.cmake)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
set(built ${root}/build/test/test CACHE PATH "Where the test command put its programs")
set(ROOMY "" CACHE STRING "Flags that only make GCC quicker")

# The CUDA programs here run under the first of that command's emulators, or else on the GPU.
cmake_path(GET built PARENT_PATH test_tree)
if(EXISTS ${test_tree}/CMakeCache.txt)
  load_cache(${test_tree} READ_WITH_PREFIX test_ SAMEBITS_CUDA_EMULATORS)
endif()
list(POP_FRONT test_SAMEBITS_CUDA_EMULATORS emulator)

execute_process(COMMAND mpicxx --showme:incdirs OUTPUT_VARIABLE mpi_include
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[^ \n]*" mpi_include "${mpi_include}")

set(strict "-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I${root}/include")
set(flags "${strict} -I${root} -I${root}/test -I${root}/examples \
  -isystem ${built}/doctest/usr/include \
  -isystem ${test_tree}/tools/CLI11/usr/include \
  -isystem ${test_tree}/tools/nlohmann_json/usr/include \
  -DSAMEBITS_SOURCE_DIR='\"${root}\"' -DSAMEBITS_HAVE_MPFR -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS")

# The vector kernels are most of what a compiler sees, so checks of other things leave them out.
set(one_lane -DSAMEBITS_ONE_LANE)

# The costliest start first.
function(check name cost script)
  add_test(NAME ${name} COMMAND bash -euo pipefail -c "${script}")
  set_tests_properties(${name} PROPERTIES COST ${cost})
endfunction()

# The golden answers and the training digests from each compiler and flag set. The last argument,
# if any, runs the programs. Emulated and unoptimised ones train for a few steps only.
set(digests "bash ${root}/test/training/digests.sh")
function(golden name compiler)
  check(golden_${name} 2
        "${compiler} ${flags} -pthread ${root}/test/golden/main.cpp -o ${name} && ${ARGN} ./${name}")
endfunction()
function(golden_and_training name compiler)
  golden(${ARGV})
  if(ARGN OR compiler MATCHES -O0)
    set(quick --quick)
  endif()
  check(training_${name} 1 "
    ${compiler} ${strict} -pthread ${root}/examples/train_lstm.cpp -o training_${name}
    ${digests} ${quick} ${ARGN} ./training_${name}")
endfunction()
# The references are compiled but not called, so Clang need not warn that fast math breaks them.
set(clang_Ofast "clang++-19 -Ofast -Wno-deprecated-ofast --system-header-prefix=reference/")
golden(gcc_O0 "g++ ${ROOMY} -O0")  # these two train in training_mixed_march
golden(gcc_Ofast "g++ ${ROOMY} -Ofast")
golden_and_training(gcc11_O3_native "g++-11 ${ROOMY} -O3 -march=native")
golden_and_training(clang14_O2 "clang++-14 -O2")
golden_and_training(clang_O0 "clang++-19 -O0")
golden_and_training(clang_libcxx_O3_native "clang++-19 -stdlib=libc++ -O3 -march=native")
golden_and_training(clang_Ofast "${clang_Ofast}")
golden_and_training(arm_gcc_O2 "aarch64-linux-gnu-g++ ${ROOMY} -O2 -static" qemu-aarch64)

check(golden_without_avx 1 "qemu-x86_64 -cpu Nehalem ${built}/golden")
check(training_without_avx 1
      "${digests} --quick qemu-x86_64 -cpu Nehalem ${built}/../examples/train_lstm")

# Sanitizers, without optimisation, under which the build would take many minutes.
file(GLOB host_tests ${root}/test/*/*_test.cpp)
# These two would take minutes, in code that other tests also reach.
list(FILTER host_tests EXCLUDE REGEX "/(large|fit)_test")
function(sanitize name sanitizers source)
  check(${name} 3 "
    clang++-19 ${flags} -O0 -gline-tables-only -ffp-contract=off -fsanitize=${sanitizers} \
      -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
      -DSAMEBITS_TEST_LIGHTLY ${source} ${root}/test/support/allocations.cpp -lmpfr -lgmp -o ${name}
    setarch -R ./${name} --duration")  # the sanitizers need a plain address space
endfunction()
samebits_unify_areas(units sanitized ${host_tests})
foreach(unit IN LISTS units)
  string(REGEX REPLACE ".*_([a-z]*)\\.cpp$" "\\1" group ${unit})
  sanitize(address_and_undefined_${group} address,undefined ${unit})
endforeach()
list(FILTER host_tests INCLUDE REGEX
     "/test/(schedule|algorithm|scatter|scan|matmul|statistics|loop|nn|audit|trace)/")
samebits_unify(unit thread.cpp ${host_tests})
# The tests have an operator new of their own, which can only replace that of a shared runtime.
sanitize(thread "thread -shared-libsan -Wl,-rpath,$(clang++-19 -print-resource-dir)/lib/linux \
  ${one_lane} -march=native" ${unit})

set(tidy "clang-tidy-19 --quiet --config-file=${root}/.clang-tidy")
file(GLOB_RECURSE programs ${root}/test/*.cpp ${root}/examples/*.cpp ${root}/tools/*.cpp
     ${root}/docs/*.cpp)
list(FILTER programs EXCLUDE REGEX "/test/(compile_fail|support|mpi|runtimes)/")
samebits_unify(source tidy.cpp ${programs})
set(lint_flags "${flags} -isystem /usr/include/eigen3 -isystem ${mpi_include} \
  -isystem ${built}/snippets -isystem snippets -Wno-error")
check(tidy_tests_and_examples 4 "${tidy} ${source} ${root}/test/support/allocations.cpp -- \
  ${lint_flags} -fopenmp -DSAMEBITS_GOLDEN_REFERENCE -DSAMEBITS_REPRODUCE='\"\"' \
  -Wno-return-type")  # a renamed main returns nothing
# The analyzer looks into the sources that a file named UnifiedSource includes. It cannot see that
# Google Benchmark keeps what is registered with it.
file(GLOB benchmarks ${root}/bench/*.cpp)
file(GLOB report ${root}/bench/report/*.cpp)
foreach(program benchmarks report)
  list(TRANSFORM ${program} REPLACE ".+" "#include \"\\0\"\n")
  file(WRITE ${PROJECT_BINARY_DIR}/UnifiedSource_${program}.cpp ${${program}})
endforeach()
check(tidy_benchmarks 3 "${tidy} --checks=-clang-analyzer-cplusplus.NewDeleteLeaks \
  UnifiedSource_benchmarks.cpp UnifiedSource_report.cpp -- ${flags} ${one_lane} -fopenmp -mavx2 \
  -DSAMEBITS_HAVE_SLEEF -isystem /usr/include/eigen3")

# Clang asks for a header that CUDA 13 no longer has, and that only textures need.
file(WRITE ${PROJECT_BINARY_DIR}/stubs/texture_fetch_functions.h "")
find_program(nvcc nvcc REQUIRED)
file(REAL_PATH ${nvcc}/../.. toolkit)
set(as_cuda "${one_lane} -x cuda --cuda-host-only -nocudalib --cuda-path=${toolkit} \
  -Wno-unknown-cuda-version -isystem stubs -isystem ${toolkit}/include/cccl")
file(GLOB_RECURSE device_programs ${root}/test/*.cu ${root}/examples/*.cu ${root}/tools/*.cu)
list(FILTER device_programs EXCLUDE REGEX "/test/compile_fail/|/cccl\\.cu$")
samebits_unify(source tidy_cuda.cpp ${device_programs})
check(tidy_cuda 4 "${tidy} ${source} -- ${lint_flags} ${as_cuda} -Wno-return-type")

set(fast_device "nvcc -std=c++20 --use_fast_math ${one_lane} -I${root}/include -I${root}/test \
  -isystem ${built}/doctest/usr/include ${root}/test/cuda/golden_test.cu")
check(golden_cuda_fast_math 3 "
  ${fast_device} -arch=compute_90 -cudart shared -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -o fast_device
  ${emulator} ./fast_device")

# The simulator stops at sm_90, and nvcc has another optimiser for the newest GPUs. So that code is
# assembled, and searched for instructions that flush subnormals. Those that truncate do no harm.
check(newest_gpu_keeps_subnormals 3 "
  ${fast_device} -arch=compute_120 -ptx -o golden.ptx
  ptxas -arch=sm_120 -O0 golden.ptx -o /dev/null
  grep -q add.rn.f32 golden.ptx
  ! grep -P '(?<!cvt\\.rzi)\\.ftz' golden.ptx")

# Each header alone. The intrinsics and the strings, which are most of the text, are parsed once.
check(intrinsics 3 "printf '#include <%s>\\n' immintrin.h string > intrinsics.hpp
                    clang++-19 ${strict} -fpch-instantiate-templates intrinsics.hpp -o intrinsics.pch")
set_tests_properties(intrinsics PROPERTIES FIXTURES_SETUP intrinsics)
file(GLOB_RECURSE headers RELATIVE ${root}/include ${root}/include/*.hpp ${root}/include/*.cuh)
foreach(header IN LISTS headers)
  set(compile "clang++-19 ${strict} -include-pch intrinsics.pch -fsyntax-only -x c++ -")
  if(header MATCHES "cuh$")
    set(compile "nvcc -std=c++20 -I${root}/include -Werror all-warnings -ptx -o /dev/null -x cu -")
  endif()
  check(alone_${header} 0 "echo '#include <${header}>' | ${compile}")
  set_tests_properties(alone_${header} PROPERTIES FIXTURES_REQUIRED intrinsics)
endforeach()

# A short, seeded run of libFuzzer from `seeds`, a file or a folder. Further arguments are its options.
function(fuzz name source level seeds)
  list(JOIN ARGN " " options)
  check(fuzz_${name} 1 "
    clang++-19 ${flags} ${one_lane} ${level} -gline-tables-only -D_GLIBCXX_ASSERTIONS \
      -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all ${root}/${source} -o fuzz_${name}
    rm -rf ${name}_corpus && mkdir ${name}_corpus && cp -r ${root}/${seeds} ${name}_corpus
    setarch -R ./fuzz_${name} -seed=1 -verbosity=0 ${options} ${name}_corpus")
endfunction()

file(GLOB scripts checks/*.cmake)
foreach(script IN LISTS scripts)
  include(${script})
endforeach()
