find_package(Iconv REQUIRED)  # for the table reader; the C library has it, or the system beside it
link_libraries(Iconv::Iconv ${kernels})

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

option(SAMEBITS_LLM "Build the example llm if the tool is built; it also needs PCRE2" ON)
if(SAMEBITS_LLM AND SAMEBITS_TOOL)
  add_subdirectory(llm llm_objects)
endif()

# The forms for MPI build on request.
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  foreach(name finite_elements train_lstm)
    add_executable(${name}_mpi EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_libraries(${name}_mpi PRIVATE samebits_program MPI::MPI_CXX)
    target_compile_definitions(${name}_mpi PRIVATE SAMEBITS_EXAMPLE_MPI)
  endforeach()
endif()
