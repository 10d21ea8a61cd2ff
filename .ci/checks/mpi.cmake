# MPI, OpenMP and TBB. These need libopenmpi-dev, openmpi-bin, libomp-19-dev and libtbb-dev.
include(${root}/test/mpi/environment.cmake)
string(JOIN " " mpirun env ${samebits_mpi_on_this_machine} ${samebits_mpi_crowded} mpirun)

# Every algorithm on both runtimes. Unoptimised, the program would hold the built-in pool's code if
# any of them could reach it.
check(golden_openmp_and_tbb 3 "
  clang++-19 ${flags} ${one_lane} -O0 -fopenmp ${root}/test/runtimes/golden.cpp -ltbb -o runtimes
  OMP_WAIT_POLICY=passive ./runtimes
  nm -C runtimes > runtimes.symbols
  grep -q samebits::openmp::run runtimes.symbols
  ! grep thread_pool::run runtimes.symbols")

# Not with the passive policy, under which idle threads of libomp may sleep beside waiting tasks.
check(openmp_with_libomp 1 "
  clang++-19 ${flags} ${one_lane} -O0 -ffp-contract=off -fopenmp -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    ${root}/test/runtimes/openmp.cpp -o libomp
  ./libomp")

# The manual's programs, with a user's worst flags, print the manual's lines on any number of ranks.
file(READ ${root}/docs/mpi.md manual)
foreach(name manual layouts)
  string(REGEX MATCH "```cpp\n([^`]*)```[^`]*```text\n([^`\n]*)(.*)" match "${manual}")
  set(manual "${CMAKE_MATCH_3}")
  file(WRITE ${PROJECT_BINARY_DIR}/mpi_${name}.cpp "${CMAKE_MATCH_1}")
  check(mpi_${name} 1 "
    mpicxx ${strict} -O1 -ffast-math -march=native -fno-exceptions -fno-rtti mpi_${name}.cpp -o mpi_${name}
    for ranks in 1 3 9; do
      ${mpirun} -n $ranks ./mpi_${name} | grep -Fx '${CMAKE_MATCH_2}'
    done")
endforeach()

check(mpi_device 2 "
  nvcc -std=c++20 ${one_lane} -cudart shared -arch=compute_90 -Werror all-warnings -I${root}/include \
    -I${root}/test -isystem ${mpi_include} ${root}/test/mpi/device.cu -lmpi -o mpi_device
  ${mpirun} -n 3 ${emulator} ./mpi_device")
