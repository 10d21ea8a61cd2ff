# The installed tool, the CMake helper and the runbook, through the commands on their pages.
function(samebits_add_transcript_test name page folder)
  if(NOT TARGET samebits_tool OR NOT SAMEBITS_INSTALL)
    samebits_skip_test(${name} compiler "the tool is not installable")
    return()
  endif()
  add_test(NAME ${name}
           COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DFOLDER=${folder} -DBUILD=${PROJECT_BINARY_DIR}
                   -DCONFIG=$<CONFIG> -DCOMPILER=${CMAKE_CXX_COMPILER} -DGENERATOR=${CMAKE_GENERATOR}
                   -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/installed.cmake)
  set_tests_properties(${name} PROPERTIES LABELS tool COST 8)
endfunction()

samebits_add_transcript_test(tool ${CMAKE_CURRENT_LIST_DIR}/tool.md ${CMAKE_CURRENT_LIST_DIR})
samebits_add_transcript_test(runbook ${PROJECT_SOURCE_DIR}/docs/runbook.md
                             ${PROJECT_SOURCE_DIR}/docs/runbook)
set_tests_properties(runbook PROPERTIES LABELS compiler)  # it builds a user's project
