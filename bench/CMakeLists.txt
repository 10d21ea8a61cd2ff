# One program times the library beside its peers. The library gets a user's plain -O2, and the
# peers, in files named *peers.cpp, get the best flags for this processor.
find_package(benchmark QUIET)
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT (benchmark_FOUND AND Eigen3_FOUND AND RANDOM123_INCLUDE_DIR))
  message(FATAL_ERROR "The benchmarks need Google Benchmark, Eigen 3.4 and Random123. On Debian: "
                      "apt-get install libbenchmark-dev libeigen3-dev librandom123-dev")
endif()

samebits_glob(sources *.cpp *.cu)
samebits_glob(peers *peers.cpp)
add_executable(bench ${sources})
target_compile_options(bench PRIVATE -O2)
# GCC 12 warns about its own AVX-512 intrinsics, where Eigen uses them.
set_source_files_properties(${peers} PROPERTIES COMPILE_OPTIONS
  "-O3;-march=native;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
target_include_directories(bench SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(bench PRIVATE samebits_program benchmark::benchmark Eigen3::Eigen
                                    ${CMAKE_DL_LIBS})
if(sources MATCHES "\\.cu(;|$)")
  target_compile_definitions(bench PRIVATE SAMEBITS_BENCH_CUDA)
endif()

find_library(SLEEF_LIBRARY sleef)
find_path(SLEEF_INCLUDE_DIR sleef.h)
if(SLEEF_LIBRARY AND SLEEF_INCLUDE_DIR)
  target_compile_definitions(bench PRIVATE SAMEBITS_HAVE_SLEEF)
  target_include_directories(bench SYSTEM PRIVATE ${SLEEF_INCLUDE_DIR})
  target_link_libraries(bench PRIVATE ${SLEEF_LIBRARY})
endif()

# The MPI calls are timed by a program of their own, with a rank on each core of this machine.
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE)
  add_executable(bench_mpi mpi/main.cpp peers.cpp)
  target_compile_options(bench_mpi PRIVATE -O2)
  target_include_directories(bench_mpi SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
  target_link_libraries(bench_mpi PRIVATE samebits_program benchmark::benchmark Eigen3::Eigen
                                          MPI::MPI_CXX)
  include(../test/mpi/environment.cmake)
  set(run_mpi ${CMAKE_COMMAND} -E env ${samebits_mpi_on_this_machine} ${MPIEXEC_EXECUTABLE}
              ${MPIEXEC_NUMPROC_FLAG} ${MPIEXEC_MAX_NUMPROCS} $<TARGET_FILE:bench_mpi>)
else()
  set(run_mpi ${CMAKE_COMMAND} -E echo "bench_mpi is skipped: no MPI")
endif()

add_custom_target(run_bench_mpi COMMAND ${run_mpi} USES_TERMINAL)
add_custom_target(run_bench COMMAND bench COMMAND ${run_mpi} USES_TERMINAL)
