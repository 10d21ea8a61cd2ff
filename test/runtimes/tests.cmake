# The schedules over other runtimes. Each is reported as skipped without its runtime.
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(TBB 2021 QUIET)

function(samebits_add_runtime_test name library)
  if(NOT TARGET ${library})
    samebits_skip_test(${name} host "no ${library}")
    return()
  endif()
  add_executable(test_${name} ${CMAKE_CURRENT_LIST_DIR}/${name}.cpp)
  target_link_libraries(test_${name} PRIVATE doctest_main ${library})
  target_compile_options(test_${name} PRIVATE -O0)  # quicker to build
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS host TIMEOUT 300)
endfunction()
samebits_add_runtime_test(openmp OpenMP::OpenMP_CXX)
samebits_add_runtime_test(tbb_arena TBB::tbb)

add_test(NAME openmp_without_its_flag
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -x c++
                 ${PROJECT_SOURCE_DIR}/include/samebits/schedule/openmp.hpp)
set_tests_properties(openmp_without_its_flag PROPERTIES LABELS compiler
                     PASS_REGULAR_EXPRESSION "error[^\n]*samebits: [^\n]* compile with -fopenmp")
