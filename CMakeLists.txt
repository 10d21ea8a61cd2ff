cmake_minimum_required(VERSION 3.25)

file(STRINGS include/samebits/core/config.hpp version_lines REGEX "^#define SAMEBITS_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(samebits VERSION ${version} LANGUAGES CXX
        DESCRIPTION "The same bits on every run, thread count, compiler, CPU and GPU")

option(SAMEBITS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SAMEBITS_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SAMEBITS_TOOL "Build the tool with the examples; it needs CLI11 and nlohmann-json" ON)
option(SAMEBITS_BENCHMARKS "Build the benchmarks, which need their peers" OFF)
option(SAMEBITS_INSTALL "Install the headers, the package files and the tool" ${PROJECT_IS_TOP_LEVEL})
option(SAMEBITS_CUDA "Build the CUDA tests, examples and benchmarks if there is an nvcc" ON)
option(SAMEBITS_BRIEF "Leave out of the tests' build what is slow to compile, and this machine cannot run" OFF)

find_package(Threads REQUIRED)

add_library(samebits INTERFACE)
add_library(samebits::samebits ALIAS samebits)
target_include_directories(samebits INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(samebits INTERFACE cxx_std_20)
# Before 3.25.2, CMake does not know how to ask nvcc for C++20.
target_compile_options(samebits INTERFACE
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_STANDARD>>>>:-std=c++20>)
target_link_libraries(samebits INTERFACE Threads::Threads)

# An ELF program exports only what the libraries on its link line use. This adds the settings and the
# pool, for plugins that it loads later.
set(exports ${PROJECT_BINARY_DIR}/samebits.exports)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ _ZN8samebits13program_state*; };\n")
function(samebits_export_state interface list)
  set(wanted $<AND:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,$<NOT:$<PLATFORM_ID:Darwin>>>)
  target_link_options(samebits INTERFACE
    $<${interface}:$<${wanted}:$<HOST_LINK:LINKER:--dynamic-list=${list}>>>)
endfunction()
samebits_export_state(BUILD_INTERFACE ${exports})

# For code that keeps its plain reals. These follow the user's own flags, and so override them.
add_library(samebits_strict_flags INTERFACE)
add_library(samebits::strict_flags ALIAS samebits_strict_flags)
set_target_properties(samebits_strict_flags PROPERTIES EXPORT_NAME strict_flags)
# GCC 12's vectorisers fuse alternating sums and differences even under -ffp-contract=off.
set(old_gcc $<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>)
foreach(flag -ffp-contract=off -fno-fast-math -fno-cx-limited-range -fno-tree-loop-vectorize
             -fno-tree-slp-vectorize)
  set(options $<$<COMPILE_LANGUAGE:C,CXX>:${flag}> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flag}>)
  if(flag MATCHES vectorize)
    list(TRANSFORM options REPLACE ".+" "$<${old_gcc}:\\0>")
  elseif(flag MATCHES range)  # which GCC's -Ofast leaves on
    list(TRANSFORM options REPLACE ".+" "$<$<CXX_COMPILER_ID:GNU>:\\0>")
  endif()
  target_compile_options(samebits_strict_flags INTERFACE ${options})
endforeach()
target_compile_options(samebits_strict_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-ftz=false;-prec-div=true;-prec-sqrt=true>")
# Linking with fast math would turn flushing on. Only a later level undoes -Ofast there.
target_link_options(samebits_strict_flags INTERFACE
  "$<HOST_LINK:-fno-fast-math;-fno-unsafe-math-optimizations;-O3>")

set(helpers ${PROJECT_SOURCE_DIR}/cmake/samebitsCompiled.cmake
            ${PROJECT_SOURCE_DIR}/tools/samebitsTraceTest.cmake)
foreach(helper IN LISTS helpers)
  include(${helper})
endforeach()

if(SAMEBITS_INSTALL)
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/samebits)
  cmake_path(APPEND installed_exports $<INSTALL_PREFIX> ${package_dir} samebits.exports)
  samebits_export_state(INSTALL_INTERFACE ${installed_exports})
  file(CONFIGURE OUTPUT samebitsConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
if(NOT CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX) # CUDA alone cannot find the threads
endif()
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/samebitsTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/samebitsCompiled.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/samebitsTraceTest.cmake")
]])
  # A later release keeps the interface, and changes only results that were wrong.
  write_basic_package_version_file(samebitsConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                   ARCH_INDEPENDENT)
  install(TARGETS samebits EXPORT samebitsTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS samebits_strict_flags EXPORT samebitsTargets)
  install(EXPORT samebitsTargets NAMESPACE samebits:: DESTINATION ${package_dir})
  install(FILES ${PROJECT_BINARY_DIR}/samebitsConfig.cmake ${helpers} ${exports}
                ${PROJECT_BINARY_DIR}/samebitsConfigVersion.cmake DESTINATION ${package_dir})
  install(DIRECTORY include/samebits TYPE INCLUDE)
  install(FILES LICENSE TYPE DOC)

  # The path is relative, so that the prefix can move. nvcc takes these flags too, unlike -pthread.
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(CONFIGURE OUTPUT samebits.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@to_headers@

Name: samebits
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -lpthread
]])
  install(FILES ${PROJECT_BINARY_DIR}/samebits.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endif()

if(SAMEBITS_INSTALL AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)  # a package takes what is built, and builds no tests
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|\\.git)/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_PACKAGE_CONTACT "The samebits authors" CACHE STRING "The packages' maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "Header-only C++20 and CUDA sums, scans, products and random numbers.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  if(SAMEBITS_EXAMPLES AND SAMEBITS_TOOL)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  else()
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
    set(CPACK_SYSTEM_NAME headers)
  endif()
  include(CPack)
endif()

if(NOT (SAMEBITS_TESTS OR SAMEBITS_EXAMPLES OR SAMEBITS_BENCHMARKS))
  return()
endif()

# The rest is for the project's own programs. None of it reaches a user of the library.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(SAMEBITS_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
set(with_cuda OFF)
if(SAMEBITS_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(choose_architecture ON)
  endif()
  enable_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL NVIDIA OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.9)
    message(STATUS "samebits: the GPU parts need nvcc 12.9 or later, and this is "
            "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}; building for the host only")
  else()
    set(with_cuda ON)
  endif()
  # This machine's GPUs, or else PTX that any later GPU can run.
  if(choose_architecture AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "CUDA architectures" FORCE)
  elseif(choose_architecture)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "CUDA architectures" FORCE)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)  # an emulator can stand in for that one
endif()

add_library(samebits_program INTERFACE)
target_link_libraries(samebits_program INTERFACE samebits::samebits)
target_compile_definitions(samebits_program INTERFACE SAMEBITS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# With diagnostics 20013 and 20015, nvcc would go on to emit an empty kernel.
target_compile_options(samebits_program INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wconversion -Wshadow>
  $<$<COMPILE_LANGUAGE:CUDA>:--diag-error=20013,20015 -Xcompiler=-Wall,-Wextra>)

# GCC would spend much of the tests' build on collecting its garbage.
if(SAMEBITS_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(roomy --param=ggc-min-heapsize=1500000)
  target_compile_options(samebits_program INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${roomy}>
                                                    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${roomy}>)
  target_compile_options(samebits_compiled PRIVATE ${roomy})
endif()

# The kernels are built once where many programs use them. An example alone builds sooner without.
set(kernels "")
if(SAMEBITS_TESTS)
  set(kernels samebits::compiled)
endif()

# Lists the files that match the patterns, without the .cu files unless CUDA is on.
function(samebits_glob result)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  if(NOT with_cuda)
    list(FILTER files EXCLUDE REGEX "\\.cu$")
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# A brief build leaves out what is slow to compile and that this machine cannot run.
set(programs_with_cuda ${with_cuda})
set(brief_level "")  # for code that only calls the kernels
if(SAMEBITS_BRIEF AND NOT SAMEBITS_CUDA_EMULATORS)
  set(brief_level -O1)
  if(NOT CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(programs_with_cuda OFF)
  endif()
  execute_process(COMMAND grep -q avx512vl /proc/cpuinfo RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 1)
    target_compile_definitions(samebits_program INTERFACE SAMEBITS_WITHOUT_AVX512)
    target_compile_definitions(samebits_compiled PRIVATE SAMEBITS_WITHOUT_AVX512)
  endif()
endif()

block()
  set(with_cuda ${programs_with_cuda})
  if(SAMEBITS_TESTS)  # the host code of the GPU parts only launches kernels
    string(REGEX REPLACE "-O[0-3]" -Xcompiler=-Og CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  endif()
  if(SAMEBITS_EXAMPLES)
    add_subdirectory(examples)
  endif()
  if(SAMEBITS_EXAMPLES AND SAMEBITS_TOOL)
    add_subdirectory(tools)
  endif()
endblock()
if(SAMEBITS_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
# Make starts with this folder's targets, so this keeps the longest compilation from running last.
if(TARGET cuda_cases)
  add_custom_target(longest_first ALL)
  add_dependencies(longest_first cuda_cases)
endif()
if(SAMEBITS_BENCHMARKS)
  add_subdirectory(bench)
endif()
