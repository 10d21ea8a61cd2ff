# The target samebits::compiled: samebits::samebits with the common host kernels built once. Only a
# project that links it builds it.
if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET samebits::compiled)
  file(CONFIGURE OUTPUT samebits_compiled.cpp
       CONTENT "#define SAMEBITS_IMPLEMENT\n#include <samebits/samebits.hpp>\n")
  add_library(samebits_compiled STATIC EXCLUDE_FROM_ALL
              ${CMAKE_CURRENT_BINARY_DIR}/samebits_compiled.cpp)
  add_library(samebits::compiled ALIAS samebits_compiled)
  target_link_libraries(samebits_compiled PUBLIC samebits::samebits)
  target_compile_definitions(samebits_compiled INTERFACE SAMEBITS_COMPILED)
  # In every configuration, so that a debug build has fast kernels too.
  target_compile_options(samebits_compiled PRIVATE -O2 -ffunction-sections)
  set_target_properties(samebits_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
