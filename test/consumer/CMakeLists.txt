# A user's project. It builds without exceptions and with SAMEBITS_REQUIRE_DETERMINISM, and has a
# shared library that hides its symbols.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(SAMEBITS_CHECKOUT)
  add_subdirectory(${SAMEBITS_CHECKOUT} samebits)
  get_directory_property(targets DIRECTORY ${SAMEBITS_CHECKOUT} BUILDSYSTEM_TARGETS)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT targets STREQUAL samebits OR CUDA IN_LIST languages)
    message(FATAL_ERROR "As a subproject, samebits added ${targets} and enabled ${languages}")
  endif()
else()
  find_package(samebits 0.1 REQUIRED)
endif()

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-fno-exceptions -fno-rtti)
add_compile_definitions(SAMEBITS_REQUIRE_DETERMINISM)

add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE samebits::samebits)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE plugin samebits::samebits)
