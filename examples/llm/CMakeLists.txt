# This example has a folder of its own, as it needs other libraries and cannot run without arguments.
include(${PROJECT_SOURCE_DIR}/cmake/obtain_pcre2.cmake)  # tools/ obtains nlohmann-json

# nlohmann-json is slow to compile, so its two users are compiled as one file, and lightly.
add_library(llm_readers OBJECT folder.cpp tokenizer.cpp)
set_target_properties(llm_readers PROPERTIES UNITY_BUILD ON)
target_compile_options(llm_readers PRIVATE -O1)
target_link_libraries(llm_readers PRIVATE samebits_program nlohmann_json::nlohmann_json samebits_pcre2)

# The tests and the benchmark use these parts too.
add_library(llm_parts STATIC generate.cpp)
target_include_directories(llm_parts PUBLIC ..)
target_link_libraries(llm_parts PUBLIC samebits_program ${kernels} PRIVATE llm_readers)

samebits_glob(device *.cu)
add_executable(llm main.cpp ${device})
set_target_properties(llm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
target_link_libraries(llm PRIVATE llm_parts)
if(device)
  target_compile_definitions(llm PRIVATE SAMEBITS_EXAMPLE_CUDA)
endif()
