# The test that runs the example `reproduce`, and compares its output with the README.

add_executable(test_reproduce examples/reproduce.cpp)
target_link_libraries(test_reproduce PRIVATE doctest_main)
target_compile_definitions(test_reproduce PRIVATE SAMEBITS_REPRODUCE="$<TARGET_FILE:reproduce>")
target_compile_options(test_reproduce PRIVATE -O0)
add_dependencies(test_reproduce reproduce)
add_test(NAME reproduce COMMAND test_reproduce)
set_tests_properties(reproduce PROPERTIES LABELS example)
if(with_cuda AND emulators)
  samebits_add_cuda_test(cuda_reproduce test_reproduce --no-skip "--test-case=on a device*")
endif()
