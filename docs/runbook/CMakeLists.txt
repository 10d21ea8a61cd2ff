# The fixture of docs/runbook.md: a user's project with a trace test.
cmake_minimum_required(VERSION 3.25)
project(runbook LANGUAGES CXX)
find_package(samebits REQUIRED)

add_executable(run run.cpp)
target_link_libraries(run PRIVATE samebits::samebits)

enable_testing()
samebits_add_trace_test(NAME same_trace EXPECTED expected.trace COMMAND run <TRACE>)
