# cmake -DHOW=add_subdirectory|find_package -DCOMPILER=c++ -DGENERATOR=... -P check.cmake
cmake_minimum_required(VERSION 3.25)

set(checkout ${CMAKE_CURRENT_LIST_DIR}/../..)
set(work ${CMAKE_CURRENT_BINARY_DIR}/consumer_${HOW})
set(tools -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER})
file(REMOVE_RECURSE ${work})

function(cmake)
  execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(HOW STREQUAL find_package)
  cmake(-S ${checkout} -B ${work}/library ${tools} -DSAMEBITS_TESTS=OFF -DSAMEBITS_EXAMPLES=OFF)
  cmake(--install ${work}/library --prefix ${work}/installed)
  file(RENAME ${work}/installed ${work}/moved)
  set(source -DCMAKE_PREFIX_PATH=${work}/moved)
else()
  set(source -DSAMEBITS_CHECKOUT=${checkout})
endif()
cmake(-S ${CMAKE_CURRENT_LIST_DIR} -B ${work}/build ${tools} ${source})
cmake(--build ${work}/build)

execute_process(COMMAND ${work}/build/consumer RESULT_VARIABLE status ERROR_VARIABLE said)
if(NOT status MATCHES "abort" OR NOT said STREQUAL "samebits::for_each: the count is negative: -5\n")
  message(FATAL_ERROR "The consumer should print an error and abort, but gave ${status}: ${said}")
endif()
