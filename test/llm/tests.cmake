# The example llm, and safetensors. Both need nlohmann-json, so they share a program and a file.
# .ci/checks/llm.cmake runs a real model.
if(NOT TARGET llm)
  samebits_skip_test(llm example "the example llm is not built")
  return()
endif()

add_executable(test_llm ${CMAKE_CURRENT_LIST_DIR}/cases.cpp ${PROJECT_SOURCE_DIR}/test/safetensors/cases.cpp)
set_target_properties(test_llm PROPERTIES UNITY_BUILD ON)
target_link_libraries(test_llm PRIVATE doctest_main llm_parts nlohmann_json::nlohmann_json)
target_compile_definitions(test_llm PRIVATE SAMEBITS_LLM="$<TARGET_FILE:llm>")
target_compile_options(test_llm PRIVATE -O0)
add_dependencies(test_llm llm)
add_test(NAME llm COMMAND test_llm)
set_tests_properties(llm PROPERTIES LABELS example)
if(programs_with_cuda)
  samebits_add_cuda_test(cuda_llm test_llm --no-skip "--test-case=llm on a device")
endif()
