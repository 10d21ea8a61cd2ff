# The tests that run under mpiexec. Without MPI they are reported as skipped.
include_guard()
find_package(MPI QUIET COMPONENTS CXX)
include(${CMAKE_CURRENT_LIST_DIR}/environment.cmake)

# Runs a command, or a target, on that many ranks of this machine.
function(samebits_add_mpi_test name ranks)
  if(NOT (MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE))
    samebits_skip_test(${name} mpi "no MPI")
    return()
  endif()
  list(POP_FRONT ARGN program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 300
                       ENVIRONMENT "${samebits_mpi_on_this_machine};${samebits_mpi_crowded}")
endfunction()

if(MPI_CXX_FOUND)
  add_executable(test_mpi ${CMAKE_CURRENT_LIST_DIR}/ranks.cpp)
  target_link_libraries(test_mpi PRIVATE doctest_main MPI::MPI_CXX)
  target_compile_options(test_mpi PRIVATE -O0)  # which builds in a quarter of the time

  add_test(NAME mpi_mistakes
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp
                   "-DCOMMAND=${check_cpp};-std=c++20;-I${PROJECT_SOURCE_DIR}/include;-I$<JOIN:$<TARGET_PROPERTY:test_mpi,INCLUDE_DIRECTORIES>,;-I>"
                   -P ${PROJECT_SOURCE_DIR}/test/compile_fail/check.cmake)
  set_tests_properties(mpi_mistakes PROPERTIES LABELS compiler)
endif()
samebits_add_mpi_test(mpi 5 test_mpi --minimal)
