# One program times the library beside its peers. The library gets a user's plain -O2, and the
# peers, in files named *peers.cpp, get the best flags for this processor.
option(SAMEBITS_BENCH_SMOKE "Only check that the benchmarks work: no optimisation, little data" OFF)

find_package(benchmark QUIET)
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(TBB QUIET)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT (benchmark_FOUND AND Eigen3_FOUND AND OpenMP_CXX_FOUND AND TBB_FOUND
        AND RANDOM123_INCLUDE_DIR))
  message(FATAL_ERROR
          "The benchmarks need Google Benchmark, Eigen 3.4, OpenMP, oneTBB and Random123. On "
          "Debian: apt-get install libbenchmark-dev libeigen3-dev libtbb-dev librandom123-dev")
endif()
find_library(SLEEF_LIBRARY sleef)
find_path(SLEEF_INCLUDE_DIR sleef.h)

if(SAMEBITS_BENCH_SMOKE)
  set(our_level -O0)
  set(peer_level -O0)
  set(mode --smoke)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
else()
  set(our_level -O2)
  set(peer_level -O3)
endif()

samebits_glob(sources *.cpp)
samebits_glob(peers *peers.cpp)
list(REMOVE_ITEM sources ${peers})
add_library(bench_ours OBJECT ${sources})
target_compile_options(bench_ours PRIVATE ${our_level})
target_link_libraries(bench_ours PUBLIC samebits_program benchmark::benchmark)

# The same measurements beside peers that are built with the given flags.
function(add_bench name)
  add_library(${name}_peers STATIC ${peers})
  # GCC 12 warns about its own AVX-512 intrinsics, where Eigen uses them.
  target_compile_options(${name}_peers PRIVATE ${peer_level} -march=native -fno-math-errno ${ARGN}
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_include_directories(${name}_peers SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
  target_link_libraries(${name}_peers PRIVATE samebits_program Eigen3::Eigen OpenMP::OpenMP_CXX
                                              TBB::tbb ${CMAKE_DL_LIBS})
  if(SLEEF_LIBRARY AND SLEEF_INCLUDE_DIR)
    target_compile_definitions(${name}_peers PRIVATE SAMEBITS_HAVE_SLEEF)
    target_include_directories(${name}_peers SYSTEM PRIVATE ${SLEEF_INCLUDE_DIR})
    target_link_libraries(${name}_peers PRIVATE ${SLEEF_LIBRARY})
  endif()
  add_executable(${name})
  target_link_libraries(${name} PRIVATE bench_ours ${name}_peers)
endfunction()

include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_FLAGS -march=native)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_symbol_exists(__AVX512F__ cstddef SAMEBITS_BENCH_AVX512)
unset(CMAKE_REQUIRED_FLAGS)
if(SAMEBITS_BENCH_AVX512)
  add_bench(bench -mprefer-vector-width=512)
  add_bench(bench_avx2 -mno-avx512f)
else()
  add_bench(bench)
endif()

samebits_glob(report_sources report/*.cpp)
add_executable(bench_report ${report_sources})
set_target_properties(bench_report PROPERTIES UNITY_BUILD ON)
target_compile_options(bench_report PRIVATE -O0)
target_link_libraries(bench_report PRIVATE samebits_program)

# The MPI calls are timed by a program of their own, with a rank on each core of this machine.
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE AND NOT SAMEBITS_BENCH_SMOKE)
  add_executable(bench_mpi mpi/main.cpp)
  target_compile_options(bench_mpi PRIVATE -O2)
  target_link_libraries(bench_mpi PRIVATE samebits_program benchmark::benchmark bench_peers
                                          MPI::MPI_CXX)
  include(../test/mpi/environment.cmake)
  set(run_mpi ${CMAKE_COMMAND} -E env ${samebits_mpi_on_this_machine} ${MPIEXEC_EXECUTABLE}
              ${MPIEXEC_NUMPROC_FLAG} ${MPIEXEC_MAX_NUMPROCS} $<TARGET_FILE:bench_mpi>)
else()
  set(run_mpi ${CMAKE_COMMAND} -E echo "bench_mpi is skipped")
endif()
add_custom_target(run_bench_mpi COMMAND ${run_mpi} USES_TERMINAL)

# A target that saves the figures of the benchmarks that match, then those of the goals under AVX2,
# and reports them. Further arguments are commands to run before the report.
function(add_run name figures filter)
  if(TARGET bench_avx2)
    # The wide run alone compares the library with itself, in the tables two_threads and ten_times.
    set(narrow COMMAND bench_avx2 ${mode} --figures=${figures}
               "--benchmark_filter=^([^t]|training).*/goal/")
  endif()
  add_custom_target(${name}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${figures}
    COMMAND bench ${mode} --figures=${figures} --benchmark_filter=${filter}
    ${narrow} ${ARGN}
    COMMAND bench_report ${figures} speed.svg
    USES_TERMINAL VERBATIM)
endfunction()
add_run(run_bench figures.tsv . COMMAND ${run_mpi})
add_run(run_bench_goals goals.tsv /goal/)

add_custom_target(publish_bench
  COMMAND bench_report figures.tsv ${PROJECT_SOURCE_DIR}/docs/speed.svg
          ${PROJECT_SOURCE_DIR}/docs/performance.md
  VERBATIM)
