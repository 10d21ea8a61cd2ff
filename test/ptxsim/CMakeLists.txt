# Builds the simulator as the target `ptxsim`. Sets `simulator` to its file, or `no_simulator` to why not.
include(CheckLinkerFlag)
set(ptx_architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER ptx_architectures INCLUDE REGEX "^([78][0-9]|90)(-virtual)?$")
check_linker_flag(CXX -static-libstdc++ SAMEBITS_HAS_STATIC_LIBSTDCXX)

if(NOT "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}" STREQUAL "Linux x86_64" OR CMAKE_CROSSCOMPILING)
  set(reason "it needs Linux on x86-64")
elseif(NOT CUDAToolkit_VERSION_MAJOR EQUAL 13)
  set(reason "it stands in for CUDA 13, and this is ${CUDAToolkit_VERSION}")
elseif(NOT ptx_architectures)
  set(reason "it needs PTX for sm_90 or lower, and the architectures are ${CMAKE_CUDA_ARCHITECTURES}")
elseif(NOT SAMEBITS_HAS_STATIC_LIBSTDCXX)
  set(reason "it needs a static libstdc++")
endif()
set(no_simulator "${reason}" PARENT_SCOPE)
if(reason)
  return()
endif()

find_file(runtime_header cuda_runtime_api.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE
          REQUIRED)
file(READ ${runtime_header} declarations)
string(REGEX MATCHALL "CUDARTAPI +cuda[A-Za-z0-9_]+" names "${declarations}")
list(TRANSFORM names REPLACE "CUDARTAPI +(.*)" "RUNTIME_FUNCTION(\\1)\n")
list(REMOVE_DUPLICATES names)
list(JOIN names "" names)
file(CONFIGURE OUTPUT api_names.inc CONTENT "${names}")

# It is the device, so the flags that the library is tested under must not reach it.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(CMAKE_CXX_FLAGS "")
set(CMAKE_CXX_FLAGS_${type} "")
set(CMAKE_SHARED_LINKER_FLAGS "")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -march=native
  -fno-semantic-interposition -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})

# Only the code that runs for each instruction is worth the time to optimise it.
file(GLOB interpreter CONFIGURE_DEPENDS src/ops_*.cpp)
foreach(name access common executor floats scheduler)
  list(APPEND interpreter ${CMAKE_CURRENT_SOURCE_DIR}/src/${name}.cpp)
endforeach()
add_library(ptxsim_interpreter OBJECT ${interpreter})
target_compile_options(ptxsim_interpreter PRIVATE -O2 $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>
                                                  -ftree-vectorize)

file(GLOB runtime CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM runtime ${interpreter})
add_library(ptxsim SHARED ${runtime})
set_target_properties(ptxsim PROPERTIES OUTPUT_NAME cudart SOVERSION 13
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)  # in any configuration
set(simulator ${CMAKE_CURRENT_BINARY_DIR}/libcudart.so.13 PARENT_SCOPE)
set_source_files_properties(src/api_unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(ptxsim PRIVATE -Og)
target_link_libraries(ptxsim PRIVATE ptxsim_interpreter Threads::Threads ${CMAKE_DL_LIBS})
# With a standard library of its own, its allocations do not count as a test's.
target_link_options(ptxsim PRIVATE -static-libstdc++ LINKER:-Bsymbolic
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
