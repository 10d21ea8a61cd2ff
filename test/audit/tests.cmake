# The tool is the one program that compiles the self test, so running it is that test.
if(NOT TARGET samebits_tool)
  return()
endif()

add_test(NAME tool_doctor COMMAND samebits_tool doctor)
set_tests_properties(tool_doctor PROPERTIES LABELS host ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
if(programs_with_cuda)
  samebits_add_cuda_test(tool_doctor_cuda samebits_tool doctor --device)
endif()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/compare)
add_test(NAME tool_compare WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/compare
         COMMAND ${CMAKE_COMMAND} -DTOOL=$<TARGET_FILE:samebits_tool>
                 -P ${CMAKE_CURRENT_LIST_DIR}/compare.cmake)
set_tests_properties(tool_compare PROPERTIES LABELS host)

# This halves its time to compile, and `golden` covers the build's own level. -Ofast would be undone.
if(NOT CMAKE_CXX_FLAGS MATCHES "-O")
  set_source_files_properties(${PROJECT_SOURCE_DIR}/tools/doctor.cpp
                              TARGET_DIRECTORY samebits_tool PROPERTIES COMPILE_OPTIONS -O1)
endif()
