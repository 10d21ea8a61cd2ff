# The data-parallel form of train_lstm builds on request.
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(train_lstm_mpi EXCLUDE_FROM_ALL ../train_lstm.cpp)
  target_link_libraries(train_lstm_mpi PRIVATE samebits_program MPI::MPI_CXX)
  target_compile_definitions(train_lstm_mpi PRIVATE SAMEBITS_EXAMPLE_MPI)
endif()
