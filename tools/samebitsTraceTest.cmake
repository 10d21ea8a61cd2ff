# samebits_add_trace_test(NAME name EXPECTED file COMMAND program [argument...])
#
# Adds a test that runs the program and compares its trace with the expected one. In the arguments,
# <TRACE> stands for the file to write. Without it, the trace is the program's standard output.
# With SAMEBITS_UPDATE_TRACES=1 in its environment, the test replaces the expected file.
cmake_policy(VERSION 3.25)

function(samebits_add_trace_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;EXPECTED" COMMAND)
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_EXPECTED OR NOT DEFINED arg_COMMAND
     OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: samebits_add_trace_test(NAME name EXPECTED file COMMAND program "
                        "[argument...])")
  endif()

  # Built from the headers, so that the test needs no installed tool.
  if(NOT TARGET samebits_trace_check)
    set(source ${CMAKE_BINARY_DIR}/samebits_trace_check.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <cstdio>
#include <samebits/audit/diff.hpp>

int main(int, char** files) try {
  const samebits::audit::trace_difference found = samebits::audit::diff_traces(files[1], files[2]);
  std::fputs(to_string(found).c_str(), stdout);
  return found.same ? 0 : 1;
} catch (const samebits::error& failure) {
  std::puts(failure.what());
  return 2;
}
]])
    add_executable(samebits_trace_check ${source})
    target_link_libraries(samebits_trace_check PRIVATE samebits::samebits)
    target_compile_options(samebits_trace_check PRIVATE -fexceptions)
  endif()

  # As with add_test, a target's name stands for its program, under its emulator if it has one.
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    get_property(emulator TARGET ${program} PROPERTY CROSSCOMPILING_EMULATOR)
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 rest)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${rest}")
    if(emulator)
      string(PREPEND arg_COMMAND "${emulator};")
    endif()
  endif()
  cmake_path(ABSOLUTE_PATH arg_EXPECTED NORMALIZE)
  string(REPLACE "/" "%2F" file "${arg_NAME}")
  add_test(NAME "${arg_NAME}"
           COMMAND ${CMAKE_COMMAND} "-DPROGRAM=${arg_COMMAND}" "-DEXPECTED=${arg_EXPECTED}"
                   "-DACTUAL=${CMAKE_CURRENT_BINARY_DIR}/${file}.actual.trace"
                   "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
                   "-DCHECK=$<TARGET_FILE:samebits_trace_check>"
                   -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
endfunction()

if(NOT CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  return()
endif()

# The rest is the test itself.
file(REMOVE "${ACTUAL}")
string(REPLACE "<TRACE>" "${ACTUAL}" command "${PROGRAM}")
if(command STREQUAL PROGRAM)
  set(capture OUTPUT_FILE "${ACTUAL}")
endif()
execute_process(COMMAND ${command} ${capture} RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The program failed: ${status}")
endif()

if("$ENV{SAMEBITS_UPDATE_TRACES}" STREQUAL "1")
  execute_process(COMMAND ${EMULATOR} "${CHECK}" "${ACTUAL}" "${ACTUAL}" COMMAND_ERROR_IS_FATAL ANY)
  configure_file("${ACTUAL}" "${EXPECTED}" COPYONLY)
  message(STATUS "Wrote ${EXPECTED}")
  return()
endif()
set(remedy "To accept the new trace, run the test with SAMEBITS_UPDATE_TRACES=1.")
if(NOT EXISTS "${EXPECTED}")
  message(FATAL_ERROR "${EXPECTED} does not exist. ${remedy}")
endif()
execute_process(COMMAND ${EMULATOR} "${CHECK}" "${EXPECTED}" "${ACTUAL}" RESULT_VARIABLE status)
if(status EQUAL 1)
  message(FATAL_ERROR "The trace has changed. ${remedy}")
elseif(NOT status EQUAL 0)
  message(FATAL_ERROR "The traces could not be compared.")
endif()
