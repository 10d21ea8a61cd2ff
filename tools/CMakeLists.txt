include(${PROJECT_SOURCE_DIR}/cmake/obtain_headers.cmake)
samebits_obtain_headers(CLI11 2.1 HEADER CLI/CLI.hpp DEBIAN libcli11-dev
  URL https://github.com/CLIUtils/CLI11/archive/v2.4.2.tar.gz
  SHA256 f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a
  INCLUDES CLI11-2.4.2/include/CLI WITHOUT SAMEBITS_TOOL)
samebits_obtain_headers(nlohmann_json 3.10 HEADER nlohmann/json.hpp DEBIAN nlohmann-json3-dev
  URL https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
  INCLUDES json-3.11.3/include/nlohmann WITHOUT SAMEBITS_TOOL)

find_package(Iconv REQUIRED)  # for the table reader

# The command-line tool. Its target has another name, because the library has taken that one.
samebits_glob(sources *.cpp *.cu)
add_executable(samebits_tool ${sources})
set_target_properties(samebits_tool PROPERTIES OUTPUT_NAME samebits)
target_link_libraries(samebits_tool PRIVATE samebits_program CLI11::CLI11 nlohmann_json::nlohmann_json
                                            Iconv::Iconv ${kernels})
target_compile_options(samebits_tool PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${brief_level}>)
# Optimising the command line's parser would take longer than all its runs.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(samebits_tool PRIVATE ../examples)  # for the table reader
if(sources MATCHES "\\.cu(;|$)")
  target_compile_definitions(samebits_tool PRIVATE SAMEBITS_EXAMPLE_CUDA)
  set_target_properties(samebits_tool PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
if(SAMEBITS_INSTALL)
  install(TARGETS samebits_tool OPTIONAL)  # the headers install without a build
endif()
