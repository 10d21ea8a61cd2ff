# The tests that run an example, and compare its output with the README or the manual.

add_test(NAME finite_elements
         COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/finite_elements.sh $<TARGET_FILE:finite_elements>)
set_tests_properties(finite_elements PROPERTIES LABELS example)

add_test(NAME train_cnn COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/train_cnn.sh $<TARGET_FILE:train_cnn>)
set_tests_properties(train_cnn PROPERTIES LABELS example)

add_executable(test_reproduce examples/reproduce.cpp)
target_link_libraries(test_reproduce PRIVATE doctest_main)
target_compile_definitions(test_reproduce PRIVATE SAMEBITS_REPRODUCE="$<TARGET_FILE:reproduce>")
target_compile_options(test_reproduce PRIVATE -O0)
add_dependencies(test_reproduce reproduce)
add_test(NAME reproduce COMMAND test_reproduce)
set_tests_properties(reproduce PROPERTIES LABELS example)
if(programs_with_cuda AND emulators)
  samebits_add_cuda_test(cuda_reproduce test_reproduce --no-skip "--test-case=on a device*")
endif()
