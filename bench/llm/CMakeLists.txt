# A project of its own, as it needs a build of llama.cpp: see `run`. Our side gets a user's plain -O2.
cmake_minimum_required(VERSION 3.25)
project(bench_llm LANGUAGES CXX)
add_compile_options(-O2)

set(SAMEBITS_EXAMPLES ON)
set(SAMEBITS_CUDA OFF)
add_subdirectory(../.. samebits EXCLUDE_FROM_ALL)

load_cache(${LLAMA_CPP_BUILD} READ_WITH_PREFIX peer_ CMAKE_HOME_DIRECTORY)
add_executable(bench_llm main.cpp)
target_include_directories(bench_llm SYSTEM PRIVATE ${peer_CMAKE_HOME_DIRECTORY}/include
                                                    ${peer_CMAKE_HOME_DIRECTORY}/ggml/include)
target_compile_options(bench_llm PRIVATE -Wno-deprecated-declarations)  # older releases have only llama_decode
target_link_libraries(bench_llm PRIVATE llm_parts)
foreach(name llama ggml-base)
  find_library(path_of_${name} ${name} PATHS ${LLAMA_CPP_BUILD}/bin NO_DEFAULT_PATH NO_CACHE REQUIRED)
  target_link_libraries(bench_llm PRIVATE ${path_of_${name}})
endforeach()
