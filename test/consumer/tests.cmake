# A user's project for the host alone. .ci/checks/package.cmake does the same with CUDA.
foreach(how copy add_subdirectory fetch_content find_package pkg_config archive deb)
  add_test(NAME consumer_by_${how}
           COMMAND ${CMAKE_COMMAND} -DHOW=${how} -DCXX=${CMAKE_CXX_COMPILER}
                   -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_LIST_DIR}/check.cmake)
  set_tests_properties(consumer_by_${how} PROPERTIES LABELS compiler
                       SKIP_REGULAR_EXPRESSION "skipped: ")
endforeach()
