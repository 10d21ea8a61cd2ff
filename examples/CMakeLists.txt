find_package(Iconv REQUIRED)  # for the table reader; the C library has it, or the system beside it
link_libraries(Iconv::Iconv)

# NAME.cpp is an example. Its other sources, if it has any, are in the folder NAME.
# The target run_NAME builds and runs it.
samebits_glob(examples *.cpp)
foreach(main IN LISTS examples)
  cmake_path(GET main STEM name)
  samebits_glob(sources ${name}/*.cpp ${name}/*.cu)
  add_executable(${name} ${main} ${sources})
  target_link_libraries(${name} PRIVATE samebits_program)
  target_include_directories(${name} PRIVATE .)
  if(sources MATCHES "\\.cu(;|$)")
    target_compile_definitions(${name} PRIVATE SAMEBITS_EXAMPLE_CUDA)
  endif()
  add_custom_target(run_${name} COMMAND ${name} USES_TERMINAL)
endforeach()
add_subdirectory(train_lstm data_parallel)
