# The data-parallel form of train_lstm.
include(${root}/test/mpi/environment.cmake)
string(JOIN " " environment ${samebits_mpi_on_this_machine} ${samebits_mpi_crowded})
check(training_with_mpi 2 "
  mpicxx ${strict} -O1 -DSAMEBITS_EXAMPLE_MPI ${root}/examples/train_lstm.cpp ${prebuilt} \
    -o train_lstm_mpi
  env ${environment} bash ${root}/test/training/ranks.sh train_lstm_mpi")
set_tests_properties(training_with_mpi PROPERTIES TIMEOUT 900)

set(library "g++ ${flags} ${one_lane} -pthread -fvisibility-inlines-hidden ${root}/test/nn/library.cpp")
check(nn_in_a_library 1 "
  ${library} -fPIC -shared -o libmodel.so
  ${library} -DPROGRAM ${root}/test/support/allocations.cpp ./libmodel.so -o uses_model
  ./uses_model")
