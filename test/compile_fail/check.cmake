# cmake -DSOURCE=file "-DCOMMAND=compiler;flags" -P check.cmake
#
# Compiles a file of mistakes once. Each comment "// error: TEXT" says that the line after it must
# be named in the compiler's output, along with the library's message "samebits: TEXT".
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${COMMAND} ${SOURCE} RESULT_VARIABLE failed OUTPUT_VARIABLE output
                ERROR_VARIABLE output)
cmake_path(GET SOURCE FILENAME name)
file(READ ${SOURCE} text)
string(REGEX REPLACE "[][;]" " " text "${text}")  # these would upset a CMake list
string(REGEX REPLACE "[][;]" " " report "${output}")
string(REPLACE "\n" ";" lines "${text}")
# Compilers also quote the source of an assertion, so only lines that report an error count.
string(REGEX MATCHALL "error[^\n]*samebits: [^\n]*" errors "${report}")

set(next_line 1)
set(expected 0)
set(faults "")
foreach(line IN LISTS lines)
  math(EXPR next_line "${next_line} + 1")
  if(line MATCHES "^ *// error: (.*)")
    math(EXPR expected "${expected} + 1")
    set(wanted "samebits: ${CMAKE_MATCH_1}")
    string(FIND "${errors}" "${wanted}" place)
    if(place EQUAL -1 OR NOT report MATCHES "${name}:${next_line}:|${name}\\(${next_line}\\)|line ${next_line}[^0-9]")
      string(APPEND faults "${name}:${next_line} should fail with: ${wanted}\n")
    endif()
  endif()
endforeach()

if(NOT failed OR expected EQUAL 0 OR faults)
  message(NOTICE "${output}")
  message(FATAL_ERROR "Of ${expected} expected errors, these are missing:\n${faults}")
endif()
message(STATUS "All ${expected} mistakes get their message")
