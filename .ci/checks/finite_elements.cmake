# The example prints the same lines on any ranks, compiler and processor.
include(${root}/test/mpi/environment.cmake)
string(JOIN " " mpirun env ${samebits_mpi_on_this_machine} ${samebits_mpi_crowded} mpirun)
set(example ${root}/examples/finite_elements.cpp)
set(same_lines "bash ${root}/test/examples/finite_elements.sh")

check(finite_elements_with_mpi 2 "
  mpicxx ${strict} -O3 -march=native -DSAMEBITS_EXAMPLE_MPI ${example} ${prebuilt} -o elements_mpi
  for ranks in 1 2 3; do ${same_lines} ${mpirun} -n $ranks ./elements_mpi; done
  ${same_lines} --quick ${mpirun} -n 8 ./elements_mpi")
check(finite_elements_with_clang 1 "
  clang++-19 ${strict} -O3 -march=native -pthread ${example} ${prebuilt} -o elements_clang
  ${same_lines} ./elements_clang")
check(finite_elements_on_arm 1 "
  aarch64-linux-gnu-g++ ${strict} -O2 -static -pthread ${example} -o elements_arm
  ${same_lines} --quick qemu-aarch64 ./elements_arm")
check(finite_elements_on_the_device 2 "
  nvcc -std=c++20 ${one_lane} -cudart shared -arch=compute_90 --extended-lambda --use_fast_math \
    -Werror all-warnings -I${root}/include -x cu ${example} -o elements_device
  ${same_lines} --quick ${emulator} ./elements_device")
