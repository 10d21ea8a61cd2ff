# The checks that are too slow for the README's test command, as tests that each build what they
# need. They use that command's build tree, so .ci/run calls it first.
cmake_minimum_required(VERSION 3.25)
project(samebits_checks NONE)
enable_testing()

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
set(built ${root}/build/test/test CACHE PATH "Where the test command put its programs")
set(ROOMY "" CACHE STRING "Flags that only make GCC quicker")

# The CUDA programs here run under the first of that command's emulators, or else on the GPU.
cmake_path(GET built PARENT_PATH test_tree)
if(EXISTS ${test_tree}/CMakeCache.txt)
  load_cache(${test_tree} READ_WITH_PREFIX test_ SAMEBITS_EMULATORS_IN_USE)
endif()
list(POP_FRONT test_SAMEBITS_EMULATORS_IN_USE emulator)

execute_process(COMMAND mpicxx --showme:incdirs OUTPUT_VARIABLE mpi_include
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[^ \n]*" mpi_include "${mpi_include}")

set(json "-isystem ${test_tree}/tools/nlohmann_json/usr/include")  # for safetensors.hpp
set(strict "-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I${root}/include ${json}")
set(flags "${strict} -I${root} -I${root}/test -I${root}/examples \
  -isystem ${built}/doctest/usr/include \
  -isystem ${test_tree}/tools/CLI11/usr/include \
  -isystem ${test_tree}/pcre2/usr/include -DPCRE2_CODE_UNIT_WIDTH=8 \
  -DSAMEBITS_SOURCE_DIR='\"${root}\"' -DSAMEBITS_HAVE_MPFR -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS")

# The vector kernels are most of what a compiler sees, so checks of other things leave them out, or
# link those that the test command has built.
set(one_lane -DSAMEBITS_ONE_LANE)
set(prebuilt "-DSAMEBITS_COMPILED -L${test_tree} -lsamebits_compiled")
# Kernels that this processor cannot run need not be built with every set of flags.
execute_process(COMMAND grep -m1 -o avx512vl /proc/cpuinfo OUTPUT_VARIABLE has_avx512)
set(runnable "")
if(NOT has_avx512)
  set(runnable -DSAMEBITS_WITHOUT_AVX512)
endif()

# LLVM's tools are quicker with jemalloc. The checks find these scripts first.
foreach(tool clang++-14 clang++-19 clang-query-19 clang-tidy-22 nvcc opt-19)
  find_program(path_of_${tool} ${tool} REQUIRED)
  file(WRITE ${PROJECT_BINARY_DIR}/quick/${tool}
       "#!/bin/sh\nLD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=thp:always exec ${path_of_${tool}} \"$@\"\n")
  file(CHMOD ${PROJECT_BINARY_DIR}/quick/${tool} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endforeach()

# Most of a tool's time goes to the headers, which all files share. So this writes a file that includes
# the sources. The prefix of its name makes Clang's analyzer look into them.
function(include_all name)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n")
  file(WRITE ${PROJECT_BINARY_DIR}/UnifiedSource_${name}.cpp ${ARGN})
endfunction()

# The same for whole programs. After all their headers, each is in a namespace: its own, if it has one.
function(include_programs name)
  set(headers "")
  set(bodies "")
  foreach(source IN LISTS ARGN)
    string(REGEX REPLACE "^${root}/|\\.cpp$" "" scope ${source})
    string(MAKE_C_IDENTIFIER ${scope} scope)
    cmake_path(GET source PARENT_PATH folder)
    file(STRINGS ${source} lines REGEX "^#include (<|\".*hpp\")")
    list(FILTER lines EXCLUDE REGEX "<thrust/|\\.cuh>")  # only nvcc sees these
    foreach(line IN LISTS lines)
      string(REGEX REPLACE ".*\"(.*)\".*" "${folder}/\\1" beside "${line}")
      if(EXISTS ${beside})
        set(line "#include \"${beside}\"")
      endif()
      string(APPEND headers "${line}\n")
    endforeach()
    file(STRINGS ${source} has_namespace REGEX "^namespace [a-z_]+ {")
    set(body "#include \"${source}\"\n")
    if(has_namespace)
      string(APPEND bodies "#define main ${scope}_main\n${body}#undef main\n")
    else()
      string(APPEND bodies "#define LLVMFuzzerTestOneInput ${scope}_input\n"
                           "namespace ${scope} {\n${body}}\n#undef LLVMFuzzerTestOneInput\n")
    endif()
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/UnifiedSource_${name}.cpp "${headers}${bodies}")
endfunction()

# The costliest start first.
function(check name cost script)
  add_test(NAME ${name} COMMAND bash -euo pipefail -c "${script}")
  set_tests_properties(${name} PROPERTIES COST ${cost}
                       ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/quick)
endfunction()

# What the test command has configured, but leaves out: mistakes that must not compile, and a user's
# project.
check(compiler_tests 3 "${CMAKE_CTEST_COMMAND} --test-dir ${test_tree} -L compiler --output-on-failure \
  --no-tests=error")

# The golden answers and the training digests from each compiler and flag set. The last argument,
# if any, runs the programs. Emulated and unoptimised ones train for a few steps only.
set(digests "bash ${root}/test/training/digests.sh")
set(both ${PROJECT_SOURCE_DIR}/golden_and_training.cpp)
function(golden name compiler)
  if(ARGN OR compiler MATCHES -O0)
    set(quick --quick)
  endif()
  check(golden_and_training_${name} 2 "
    ${compiler} ${flags} -pthread ${both} -o ${name}
    ${ARGN} ./${name}
    ${digests} ${quick} ${ARGN} ./${name}")
endfunction()
# The references are compiled but not called, so Clang need not warn that fast math breaks them.
set(clang_Ofast "clang++-19 -Ofast -Wno-deprecated-ofast --system-header-prefix=reference/")
# GCC 12 has its -O2 in the test command, and trains with -O0 and -Ofast in
# golden_and_training_mixed_march.
check(golden_gcc_Ofast 2 "
  g++ ${ROOMY} -Ofast ${runnable} ${flags} -pthread ${root}/test/golden/main.cpp -o gcc_Ofast
  ./gcc_Ofast")
golden(gcc11_O3_native "g++-11 ${ROOMY} -O3 -march=native")
golden(clang14_O2 "clang++-14 -O2")
golden(clang_O0 "clang++-19 -O0")
golden(clang_libcxx_O3_native "clang++-19 -stdlib=libc++ -O3 -march=native")
golden(clang_Ofast "${clang_Ofast} ${runnable}")
golden(arm_gcc_O2 "aarch64-linux-gnu-g++ ${ROOMY} -O2 -static" qemu-aarch64)

# Kernels from one compiler, called from another's code with the flags that differ most.
check(golden_compiled_with_other_flags 1 "
  ${clang_Ofast} -march=native ${flags} -pthread \
    ${root}/test/golden/main.cpp ${prebuilt} -o other_flags
  ./other_flags")

check(golden_without_avx 1 "qemu-x86_64 -cpu Nehalem ${built}/golden")
check(training_without_avx 1
      "${digests} --quick qemu-x86_64 -cpu Nehalem ${built}/../examples/train_lstm")

# Sanitizers. At -O1 the build would take many minutes, and at -O0 the run. So a few cheap passes
# take the variables out of memory and inline the smallest functions.
file(GLOB host_tests ${root}/test/*/*_test.cpp)
# These two would take minutes, in code that other tests also reach.
list(FILTER host_tests EXCLUDE REGEX "/(large|fit)_test")
set(simplify "function(sroa,early-cse,simplifycfg)")
# They need a plain address space. Undefined behaviour is a trap, which is reported with its line. Run
# the program by hand for a report that says where memory was allocated: recording that is slow.
function(sanitize name sanitizers definitions)
  include_all(${name} ${host_tests} ${root}/test/support/allocations.cpp)
  check(${name} 9 "
    clang++-19 ${flags} ${definitions} -gline-tables-only -ffp-contract=off -fsanitize=${sanitizers} \
      -fsanitize-trap=undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
      -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -DDOCTEST_CONFIG_NO_POSIX_SIGNALS -DSAMEBITS_TEST_LIGHTLY \
      -Xclang -disable-O0-optnone -Xclang -disable-llvm-passes -c -emit-llvm UnifiedSource_${name}.cpp -o - |
    opt-19 -disable-verify -force-remove-attribute=noinline -inline-threshold=25 -o ${name}.bc \
      -passes='forceattrs,${simplify},always-inline,cgscc(inline,${simplify}),globaldce'
    clang++-19 -fsanitize=${sanitizers} ${ARGN} ${name}.bc -lmpfr -lgmp -o ${name}
    ASAN_OPTIONS=malloc_context_size=0:handle_sigill=1 setarch -R ./${name} --duration")
endfunction()
sanitize(address_and_undefined address,undefined "${runnable}")
list(FILTER host_tests INCLUDE REGEX
     "/test/(schedule|algorithm|scatter|scan|matmul|statistics|loop|nn|audit|trace)/")
# The tests have an operator new of their own, which can only replace that of a shared runtime.
# Recording calls takes a fifth of the time; turn it on for whole stacks in a report.
sanitize(thread thread "${one_lane} -march=native" "-fno-sanitize-thread-func-entry-exit \
  -shared-libsan -Wl,-rpath,$(clang++-19 -print-resource-dir)/lib/linux")

# Debian has one libomp at a time, so clang-tidy borrows the header of Clang 19's.
file(GLOB omp /usr/lib/llvm-19/lib/clang/*/include/omp.h)
file(COPY ${omp} DESTINATION stubs)
set(tidy "clang-tidy-22 --quiet --config-file=${root}/.clang-tidy --extra-arg=-idirafterstubs")
set(lint_flags "${flags} -isystem /usr/include/eigen3 -isystem ${mpi_include} \
  -isystem ${built}/snippets -isystem snippets -Wno-error")

# All files of test cases at once, with every kernel, and then all other programs.
file(GLOB_RECURSE programs ${root}/test/*.cpp ${root}/examples/*.cpp ${root}/docs/*.cpp)
list(FILTER programs EXCLUDE REGEX "/test/(compile_fail|ptxsim|support)/|/(mpi/mistakes|runtimes/golden)")
set(cases "")
foreach(source IN LISTS programs)
  file(STRINGS ${source} is_program REGEX "int (main|LLVMFuzzerTestOneInput)\\(|^extern \"C\"")
  if(NOT is_program)
    list(APPEND cases ${source})
  endif()
endforeach()
list(REMOVE_ITEM programs ${cases} ${root}/test/golden/main.cpp ${root}/examples/train_lstm.cpp)
include_all(tests ${cases} ${both} ${root}/test/support/allocations.cpp)
check(tidy_tests 9 "${tidy} UnifiedSource_tests.cpp -- ${lint_flags} -fopenmp -DSAMEBITS_IMPLEMENT \
  -DSAMEBITS_GOLDEN_REFERENCE -DSAMEBITS_REPRODUCE='\"\"' -DSAMEBITS_LLM='\"\"'")
file(GLOB tool ${root}/tools/*.cpp)
include_all(tool ${tool})
file(GLOB report ${root}/bench/report/*.cpp)
include_all(report ${report})
include_programs(programs ${programs} ${root}/bench/mpi/main.cpp
                 ${root}/bench/finite_elements/plain.cpp)
foreach(name programs tool report)
  check(tidy_${name} 2 "${tidy} UnifiedSource_${name}.cpp -- ${lint_flags} ${one_lane} -DSAMEBITS_COMPILED")
endforeach()

# The analyzer cannot see that Google Benchmark keeps what is registered with it.
file(GLOB benchmarks ${root}/bench/*.cpp)
include_all(benchmarks ${benchmarks})
check(tidy_benchmarks 3 "${tidy} --checks=-clang-analyzer-cplusplus.NewDeleteLeaks \
  UnifiedSource_benchmarks.cpp -- ${flags} ${one_lane} -DSAMEBITS_COMPILED -fopenmp -mavx2 \
  -DSAMEBITS_HAVE_SLEEF -isystem /usr/include/eigen3")

# Clang asks for a header that CUDA 13 no longer has, and that only textures need.
file(WRITE ${PROJECT_BINARY_DIR}/stubs/texture_fetch_functions.h "")
set(nvcc ${path_of_nvcc})
file(REAL_PATH ${nvcc}/../.. toolkit)
set(as_cuda "${one_lane} -x cuda --cuda-host-only -nocudalib --cuda-path=${toolkit} \
  -Wno-unknown-cuda-version -isystem stubs -isystem ${toolkit}/include/cccl")
file(GLOB_RECURSE device_programs ${root}/test/*.cu ${root}/examples/*.cu ${root}/tools/*.cu)
list(FILTER device_programs EXCLUDE REGEX "/test/(compile_fail|ptxsim)/|/cccl\\.cu$")
include_all(cuda ${device_programs})
check(tidy_cuda 8 "${tidy} UnifiedSource_cuda.cpp -- ${lint_flags} ${as_cuda} -DSAMEBITS_COMPILED")

set(fast_device "nvcc -std=c++20 --use_fast_math ${one_lane} -I${root}/include -I${root}/test \
  -isystem ${built}/doctest/usr/include")

# The golden cases with all that differs from the test command: fast math, the oldest GPU, and
# conda-forge's CCCL 3.2 if there is a micromamba to fetch it.
include_all(fast_device ${root}/test/consumer/cccl.cu ${root}/test/cuda/golden_test.cu)
check(golden_cuda_fast_math_and_cccl 3 "
  cccl=()
  if command -v micromamba >/dev/null; then
    [[ -d cccl/include ]] || micromamba create -q -y -p ./cccl -c conda-forge --no-deps cccl=3.2
    cccl=(-isystem cccl/include/cccl -DCCCL_WANTED=3002)
  fi
  ${fast_device} \${cccl[@]} -arch=compute_75 -cudart shared -Werror all-warnings \
    -Xcompiler=-ffp-contract=off -x cu UnifiedSource_fast_device.cpp -o fast_device
  ${emulator} ./fast_device")

# The simulator stops at sm_90, and nvcc has another optimiser for the newest GPUs. So that code is
# assembled, and searched for instructions that flush subnormals. Those that truncate do no harm.
check(newest_gpu_keeps_subnormals 3 "
  ${fast_device} ${root}/test/cuda/golden_test.cu -arch=compute_120 -ptx -o golden.ptx
  ptxas -arch=sm_120 -O0 golden.ptx -o /dev/null
  grep -q add.rn.f32 golden.ptx
  ! grep -P '(?<!cvt\\.rzi)\\.ftz' golden.ptx")

file(GLOB_RECURSE headers RELATIVE ${root}/include ${root}/include/*.hpp ${root}/include/*.cuh)
set(alone "python3 ${PROJECT_SOURCE_DIR}/checks/alone.py")
check(alone_host 3 "${alone} hpp clang++-19 ${strict} -fopenmp -isystem ${mpi_include} -fsyntax-only -x c++")
check(alone_cuda 3 "${alone} cuh nvcc -std=c++20 ${one_lane} -I${root}/include -isystem ${mpi_include} \
  -Werror all-warnings -ptx -o /dev/null -x cu")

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

# Older and other platforms, and what few changes can break, would take CI past its time. So only
# `.ci/run --all` has them.
get_directory_property(seldom TESTS)
string(JOIN | pattern gcc11 clang14_O2 clang_O0 golden_gcc_Ofast training_mixed_march golden_openmp_and_tbb
       ^macos_ ^cuda_12 gpu_script gpu_spills ptxsim_selftest alone_cuda every_header consumer_ ^probes_
       "finite_elements_(with_clang|on_)" train_cnn_on python_cuda python_slow oldest_pytorch)
list(FILTER seldom INCLUDE REGEX "${pattern}")
set_tests_properties(${seldom} PROPERTIES LABELS release)
