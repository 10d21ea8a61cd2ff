# Tests are found by name: see docs/testing.md.
include(doctest.cmake)

set(SAMEBITS_CUDA_EMULATORS "" CACHE STRING
    "Commands, separated by semicolons, under each of which every CUDA test runs")

add_library(samebits_test INTERFACE)
target_link_libraries(samebits_test INTERFACE samebits_program samebits::compiled doctest::doctest)
target_include_directories(samebits_test INTERFACE . ../examples)
target_compile_definitions(samebits_test INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# The references must round as written.
target_compile_options(samebits_test INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                                               $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off>)

add_library(doctest_main OBJECT support/main.cpp support/allocations.cpp)
target_link_libraries(doctest_main PUBLIC samebits_test)
target_compile_options(doctest_main PRIVATE -O0)

# Stands in for a test that cannot run here.
function(samebits_skip_test name label reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped LABELS ${label})
endfunction()

# Without a GPU, the simulator is the emulator.
set(emulators ${SAMEBITS_CUDA_EMULATORS})
if(with_cuda)
  find_package(CUDAToolkit REQUIRED)
endif()
if(with_cuda AND (emulators OR NOT CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]"))
  add_subdirectory(ptxsim)
  if(NOT emulators AND no_simulator)
    message(STATUS "samebits: there is no GPU, and no simulator, as ${no_simulator}")
    samebits_skip_test(cuda_simulator cuda "no simulator, as ${no_simulator}")
  elseif(NOT emulators)
    set(emulators "'${CMAKE_CURRENT_SOURCE_DIR}/ptxsim/run' --library '${simulator}' --seed 1")
  endif()
endif()
set(SAMEBITS_EMULATORS_IN_USE "${emulators}" CACHE INTERNAL "For the checks in .ci")

# Runs `target` under each emulator, or else once. Exit status 77 means that there is no device.
function(samebits_add_cuda_test name target)
  if(NOT emulators)
    add_test(NAME ${name} COMMAND ${target} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS cuda)
  endif()
  set(run 0)
  foreach(emulator IN LISTS emulators)
    math(EXPR run "${run} + 1")
    separate_arguments(command UNIX_COMMAND "${emulator}")
    add_test(NAME ${name}_emulated_${run} COMMAND ${command} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}_emulated_${run} PROPERTIES LABELS cuda)
  endforeach()
endfunction()

# Host tests: one program. Areas that use the same kernels share a translation unit.
samebits_glob(host_tests */*_test.cpp)
add_executable(test_host ${host_tests})
set_target_properties(test_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(test_host PRIVATE doctest_main)
add_test(NAME host COMMAND test_host)
set_tests_properties(host PROPERTIES LABELS host COST 10)
# This saves a third of the time to compile. The kernels keep their level, and each area's own program
# has the build's.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
  target_compile_options(test_host PRIVATE -O1 -fstrict-aliasing)
endif()

set(settings "")
foreach(source IN LISTS host_tests)
  # A program for each area builds on request, and quickly after a change to one file.
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME area)
  if(NOT TARGET test_${area})
    add_executable(test_${area} EXCLUDE_FROM_ALL)
    target_link_libraries(test_${area} PRIVATE doctest_main)
  endif()
  target_sources(test_${area} PRIVATE ${source})

  if(area MATCHES "^(algorithm|core|interop|reduction|scan|schedule|statistics)$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP folds)
  elseif(area MATCHES "^(compat|math|random|sampling)$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP draws)
  elseif(area MATCHES "^(checkpoint|loop|matmul|nn|scatter)$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP products)
  elseif(area MATCHES "^(axes|convolution|elementwise|linalg|losses|normalization|pooling|resampling)$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP tensors)
  else()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP others)
  endif()

  file(STRINGS ${source} lines REGEX "^TEST_CASE_WITH_ENVIRONMENT")
  list(APPEND settings ${lines})
endforeach()

# The cases that need a process of their own: see support/environment.hpp.
list(FILTER settings INCLUDE REGEX "^TEST_CASE")  # a semicolon splits a line
list(TRANSFORM settings REPLACE "^[^\"]*\"([^\"]*)\".*" "\\1")
list(REMOVE_DUPLICATES settings)
foreach(setting IN LISTS settings)
  add_test(NAME host_${setting} COMMAND test_host --no-skip "--test-case=with ${setting}")
  set_tests_properties(host_${setting} PROPERTIES ENVIRONMENT ${setting} LABELS host
                       SKIP_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

find_library(MPFR_LIBRARY mpfr)
find_library(GMP_LIBRARY gmp)
find_path(MPFR_INCLUDE_DIR mpfr.h)
if(MPFR_INCLUDE_DIR)
  file(STRINGS ${MPFR_INCLUDE_DIR}/mpfr.h mpfr_has_sinpi REGEX "mpfr_sinpi")  # since 4.2
endif()
if(MPFR_LIBRARY AND GMP_LIBRARY AND mpfr_has_sinpi)
  add_executable(math_exhaustive EXCLUDE_FROM_ALL math/exhaustive.cpp)
  add_executable(math_bivariate EXCLUDE_FROM_ALL math/bivariate_long.cpp)
  foreach(target test_host test_activations test_math math_exhaustive math_bivariate)
    target_compile_definitions(${target} PRIVATE SAMEBITS_HAVE_MPFR)
    target_include_directories(${target} SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE samebits_test ${MPFR_LIBRARY} ${GMP_LIBRARY})
  endforeach()
endif()

# The pinned answers, also checked against the references.
add_executable(golden golden/main.cpp)
target_link_libraries(golden PRIVATE samebits_test)
target_compile_definitions(golden PRIVATE SAMEBITS_GOLDEN_REFERENCE)
target_compile_options(golden PRIVATE ${brief_level})
add_test(NAME golden COMMAND golden)
set_tests_properties(golden PROPERTIES LABELS host)

# CUDA tests: one program, and one for each file on request. Their host code only makes data and
# compares, so it is hardly optimised.
if(with_cuda)
  add_library(cuda_main OBJECT support/cuda_main.cpp support/allocations.cpp)
  target_link_libraries(cuda_main PUBLIC samebits_test CUDA::cudart ${CMAKE_DL_LIBS})
  target_compile_options(cuda_main PRIVATE -O0 INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

  samebits_glob(cuda_tests cuda/*_test.cu)
  # CMake has unity builds for CUDA only since 3.31.
  list(TRANSFORM cuda_tests REPLACE ".+" "#include \"\\0\"" OUTPUT_VARIABLE lines)
  if(NOT programs_with_cuda)  # a brief build; the golden cases reach every operation
    list(FILTER lines INCLUDE REGEX "/(core|golden)_test")
  endif()
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT unity.cu CONTENT "${lines}\n")
  add_library(cuda_cases OBJECT ${CMAKE_CURRENT_BINARY_DIR}/unity.cu)
  set_target_properties(cuda_cases PROPERTIES OPTIMIZE_DEPENDENCIES ON)  # it waits for no library
  target_link_libraries(cuda_cases PRIVATE cuda_main)
  add_executable(test_cuda)
  target_link_libraries(test_cuda PRIVATE cuda_cases cuda_main)
  foreach(source IN LISTS cuda_tests)
    string(REGEX REPLACE ".*/(.*)_test\\.cu$" "\\1" area ${source})
    add_executable(test_cuda_${area} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(test_cuda_${area} PRIVATE cuda_main)
  endforeach()
  string(REGEX REPLACE "-O[0-3]" -Xcompiler=-Og CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

  samebits_add_cuda_test(cuda test_cuda)
  samebits_add_cuda_test(cuda_stopped_kernel test_cuda --no-skip "--test-case=after a kernel stops")
  add_test(NAME cuda_without_a_device
           COMMAND test_cuda --without-device --no-skip "--test-case=without a device")
  set_tests_properties(cuda_without_a_device PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
                       LABELS host FAIL_REGULAR_EXPRESSION "test cases: +0 ")
else()
  samebits_skip_test(cuda cuda "no CUDA compiler")
endif()

# Each example runs without arguments, and reports a wrong result in its exit status.
if(SAMEBITS_EXAMPLES)
  get_directory_property(examples DIRECTORY ../examples BUILDSYSTEM_TARGETS)
  list(FILTER examples EXCLUDE REGEX "^run_|_mpi$")
  foreach(example IN LISTS examples)
    add_test(NAME example_${example} COMMAND ${example})
    set_tests_properties(example_${example} PROPERTIES LABELS example)
  endforeach()
  include(examples/programs.cmake)
endif()

# Mistakes that must not compile.
set(check_cpp ${CMAKE_CXX_COMPILER} -fsyntax-only -ftemplate-backtrace-limit=0)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND check_cpp -ferror-limit=0)
endif()
set(check_cu ${CMAKE_CUDA_COMPILER} --extended-lambda -c -o /dev/null)
samebits_glob(mistakes compile_fail/*.cpp compile_fail/*.cu)
foreach(source IN LISTS mistakes)
  string(REGEX MATCH "([^/]*)\\.(cpp|cu)$" file ${source})
  set(command ${check_${CMAKE_MATCH_2}} -std=c++20 -I${PROJECT_SOURCE_DIR}/include)
  add_test(NAME compile_fail_${CMAKE_MATCH_1}
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} "-DCOMMAND=${command}"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/check.cmake)
  set_tests_properties(compile_fail_${CMAKE_MATCH_1} PROPERTIES LABELS compiler)
endforeach()

# What an area needs beyond the rules above.
file(GLOB area_scripts CONFIGURE_DEPENDS */tests.cmake)
foreach(script IN LISTS area_scripts)
  include(${script})
endforeach()
