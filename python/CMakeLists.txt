# The extension of the Python package. pyproject.toml builds it.
cmake_minimum_required(VERSION 3.25)
project(samebits_python LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The level that the kernels are tuned and tested at.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_subdirectory(.. library EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/kernels/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(_core PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
target_link_libraries(_core PRIVATE samebits::compiled)
install(TARGETS _core LIBRARY DESTINATION samebits)
