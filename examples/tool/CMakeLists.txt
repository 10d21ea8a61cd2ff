# The command-line tool. Its target has another name, because the library has taken that one.
samebits_glob(sources *.cpp *.cu)
add_executable(samebits_tool ${sources})
set_target_properties(samebits_tool PROPERTIES OUTPUT_NAME samebits)
target_link_libraries(samebits_tool PRIVATE samebits_program)
target_include_directories(samebits_tool PRIVATE ..)
if(sources MATCHES "\\.cu(;|$)")
  target_compile_definitions(samebits_tool PRIVATE SAMEBITS_EXAMPLE_CUDA)
  set_target_properties(samebits_tool PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
if(SAMEBITS_INSTALL)
  install(TARGETS samebits_tool OPTIONAL)  # the headers install without a build
endif()
