# The extension of the Python package. pyproject.toml builds it.
cmake_minimum_required(VERSION 3.25)
project(samebits_python LANGUAGES CXX)

option(SAMEBITS_CUDA "Also build the kernels for CUDA tensors, which needs nvcc" OFF)
set(SAMEBITS_KERNELS "" CACHE FILEPATH "A libsamebits_compiled.a of these sources, to spare its build")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The level that the kernels are tuned and tested at.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # which would spend much of the build on collecting its garbage
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=1000000>)
endif()
include(../cmake/samebitsCompiled.cmake)  # first, so that the longest compilation starts first
add_subdirectory(.. library EXCLUDE_FROM_ALL)

# Most of a file's time goes to headers and templates that all share, so each folder is built as one.
function(join_sources name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN sources "" includes)
  file(CONFIGURE OUTPUT ${name} CONTENT "${includes}" @ONLY)
endfunction()
join_sources(all_kernels.cpp src/kernels/*.cpp)
join_sources(host_only.cpp src/*.cpp)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS all_kernels.cpp host_only.cpp)
target_compile_options(_core PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wconversion -Wshadow>)
if(SAMEBITS_KERNELS)
  target_link_libraries(_core PRIVATE samebits::samebits ${SAMEBITS_KERNELS})
  target_compile_definitions(_core PRIVATE SAMEBITS_COMPILED)
else()
  target_link_libraries(_core PRIVATE samebits::compiled)
endif()

if(SAMEBITS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(choose_architecture ON)
  endif()
  enable_language(CUDA)
  # This machine's GPUs, or else PTX that any later GPU can run.
  if(choose_architecture AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "CUDA architectures" FORCE)
  elseif(choose_architecture)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "CUDA architectures" FORCE)
  endif()
  set(CMAKE_CUDA_FLAGS_RELEASE "-Xcompiler=-O1 -DNDEBUG")  # its host code only launches kernels
  set_target_properties(_core PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}"
                                         CUDA_VISIBILITY_PRESET hidden)
  target_sources(_core PRIVATE src/device.cu)
  target_include_directories(_core PRIVATE ${PROJECT_BINARY_DIR})
  target_compile_definitions(_core PRIVATE EXTENSION_HAS_CUDA)
  # With diagnostics 20013 and 20015, nvcc would go on to emit an empty kernel.
  target_compile_options(_core PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--diag-error=20013,20015>)
endif()

# Other extensions may hold another release of the library, so none of its symbols is exported.
if(APPLE)
  target_link_options(_core PRIVATE LINKER:-exported_symbol,_PyInit__core)
else()
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
  target_link_options(_core PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
endif()
install(TARGETS _core LIBRARY DESTINATION samebits)
