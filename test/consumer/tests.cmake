# A user's project for the host alone. .ci/checks/package.cmake does the same with CUDA.
# All ways give the same headers, so only two build the vector kernels: one by hand, and one by CMake.
foreach(how copy add_subdirectory fetch_content find_package pkg_config archive deb)
  set(light ON)
  if(how MATCHES "^(copy|find_package)$")
    set(light OFF)
  endif()
  add_test(NAME consumer_by_${how}
           COMMAND ${CMAKE_COMMAND} -DHOW=${how} -DCXX=${CMAKE_CXX_COMPILER} -DLIGHT=${light}
                   -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_LIST_DIR}/check.cmake)
  set_tests_properties(consumer_by_${how} PROPERTIES LABELS compiler
                       SKIP_REGULAR_EXPRESSION "skipped: ")
endforeach()
