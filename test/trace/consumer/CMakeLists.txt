# A user's project with trace tests, for ../tool.md. CMake itself stands in for the programs.
cmake_minimum_required(VERSION 3.25)
project(trace_consumer LANGUAGES CXX)
add_subdirectory(${SAMEBITS_CHECKOUT} samebits)
enable_testing()

set(trace ${PROJECT_SOURCE_DIR}/../version1.trace)
set(print ${CMAKE_COMMAND} -E cat ${trace})
samebits_add_trace_test(NAME copied EXPECTED ${trace} COMMAND ${CMAKE_COMMAND} -E copy ${trace} <TRACE>)
samebits_add_trace_test(NAME printed EXPECTED ../version1.trace COMMAND ${print})
samebits_add_trace_test(NAME failing EXPECTED ${trace} COMMAND ${CMAKE_COMMAND} -E false)
samebits_add_trace_test(NAME changed EXPECTED ../crashed.trace COMMAND ${print})
samebits_add_trace_test(NAME new EXPECTED folder/new.trace COMMAND ${print})
