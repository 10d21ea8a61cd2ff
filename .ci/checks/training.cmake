# The data-parallel form of train_lstm.
include(${root}/test/mpi/environment.cmake)
string(JOIN " " environment ${samebits_mpi_on_this_machine} ${samebits_mpi_crowded})
check(training_with_mpi 2 "
  mpicxx ${strict} -O1 -DSAMEBITS_EXAMPLE_MPI ${root}/examples/train_lstm.cpp ${prebuilt} \
    -o train_lstm_mpi
  env ${environment} bash ${root}/test/training/ranks.sh train_lstm_mpi")
set_tests_properties(training_with_mpi PROPERTIES TIMEOUT 900)
