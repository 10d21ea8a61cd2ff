# The flag must not reach the other tests, which share their translation units.
add_executable(test_fast_math ${CMAKE_CURRENT_LIST_DIR}/fast_math.cpp)
target_link_libraries(test_fast_math PRIVATE samebits_program)
target_include_directories(test_fast_math PRIVATE ${CMAKE_CURRENT_LIST_DIR}/..)
target_compile_options(test_fast_math PRIVATE -ffast-math)
add_test(NAME strict_under_fast_math COMMAND test_fast_math)
set_tests_properties(strict_under_fast_math PROPERTIES LABELS host)
