# cmake -DCXX=g++ -P light.cmake
#
# bench/build_time has the build time. This keeps out the headers that were most of it.
cmake_minimum_required(VERSION 3.25)

set(include ${CMAKE_CURRENT_LIST_DIR}/../../include)
execute_process(COMMAND ${CXX} -std=c++20 -I${include} -M -x c++ ${include}/samebits/samebits.hpp -w
                OUTPUT_VARIABLE reached COMMAND_ERROR_IS_FATAL ANY)
set(heavy algorithm chrono condition_variable functional immintrin.h map memory ostream ranges thread)
list(JOIN heavy | any_heavy)
string(REGEX MATCHALL "/(${any_heavy})[ \n]" found "${reached}")
if(found OR NOT reached MATCHES "/vector[ \n]")
  message(FATAL_ERROR "samebits.hpp includes headers that are slow to compile: ${found}")
endif()
