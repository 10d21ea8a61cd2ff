# NumPy is the oracle. Without it the test is reported as skipped.
function(samebits_has_numpy found python)
  execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${found} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(SAMEBITS_PYTHON_WITH_NUMPY python3 VALIDATOR samebits_has_numpy)

if(SAMEBITS_PYTHON_WITH_NUMPY)
  add_test(NAME numpy_opens_our_files
           COMMAND ${SAMEBITS_PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_LIST_DIR}/numpy_opens.py
                   ${CMAKE_CURRENT_LIST_DIR}/files)
  set_tests_properties(numpy_opens_our_files PROPERTIES LABELS host)
else()
  samebits_skip_test(numpy_opens_our_files host "no NumPy")
endif()
