# cmake -DHOW=find_package -DCXX=c++ -DGENERATOR=Ninja -P check.cmake
#
# Builds and runs a user's project in a temporary folder, which stays if that fails. obtain.cmake
# has the values of HOW. -DNVCC=nvcc adds the CUDA part, and -DEMULATOR=command runs it. CMake
# builds that for -DARCHITECTURES=75;90 or the like; a build by hand assembles it for every GPU.
# -DCOMPILED=ON links samebits::compiled, which has only its portable kernels here.
# -DLIGHT=ON leaves out the vector kernels and the library's CUDA kernels.
cmake_minimum_required(VERSION 3.25)

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR}/../.. checkout)
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Working in ${work}")

# Runs a command there, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} OUTPUT_VARIABLE output
                  ECHO_OUTPUT_VARIABLE COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(skip reason)
  file(REMOVE_RECURSE ${work})
  message(FATAL_ERROR "skipped: ${reason}")
endfunction()

function(need program)
  find_program(path ${program} NO_CACHE)
  if(NOT path)
    skip("no ${program}")
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/obtain.cmake)
if(prefix)
  run(diff -r ${checkout}/include ${prefix}/include)
endif()
file(COPY ${CMAKE_CURRENT_LIST_DIR}/ DESTINATION ${work}/source PATTERN *.cmake EXCLUDE)

set(host_flags -Wall -Wextra -Wconversion -Wshadow -Werror -fno-exceptions -fno-rtti -fPIC
               -fvisibility=hidden)
set(definitions -DSAMEBITS_REQUIRE_DETERMINISM)
if(NVCC)
  list(APPEND definitions -DWITH_CUDA)
endif()
if(COMPILED OR LIGHT)
  list(APPEND definitions -DSAMEBITS_ONE_LANE)
endif()
if(LIGHT)
  list(APPEND definitions -DLIGHT)
endif()
set(cxx_flags ${host_flags} -Wpedantic ${definitions})
# The code that nvcc generates does not pass -Wpedantic.
string(JOIN , for_host ${host_flags})
set(cuda_flags -Xcompiler=${for_host} --Werror=all-warnings ${definitions})
if(NOT ARCHITECTURES)
  set(ARCHITECTURES 75-virtual)
endif()

# Fails if the compiler got an option beyond the user's, other than the standard and a path.
function(check_flags)
  file(READ ${work}/build/compile_commands.json commands)
  string(REGEX REPLACE "[^\n]*samebits_compiled[^\n]*" "" commands "${commands}")  # not the user's file
  string(REGEX REPLACE "[^\n]*plain\\.dir[^\n]*" "" commands "${commands}")  # it asks for flags
  string(REGEX MATCHALL " -[^ ]+" options "${commands}")
  list(TRANSFORM options STRIP)
  list(REMOVE_ITEM options ${cxx_flags} ${cuda_flags} -c -o -x -pthread)
  if(COMPILED)
    list(REMOVE_ITEM options -DSAMEBITS_COMPILED)
  endif()
  list(FILTER options EXCLUDE REGEX
       "^-(std=|I|isystem|Dplugin_EXPORTS|-generate-code|-options-file|forward-unknown)")
  if(options)
    message(FATAL_ERROR "samebits changed the user's flags: ${options}")
  endif()
endfunction()

if(cmake_source)
  string(JOIN " " flags ${cxx_flags})
  set(settings -DCMAKE_CXX_COMPILER=${CXX} -DCMAKE_CXX_FLAGS=${flags} -DCOMPILED=${COMPILED})
  if(NVCC)
    string(JOIN " " flags ${cuda_flags})
    list(APPEND settings -DWITH_CUDA=ON -DCMAKE_CUDA_COMPILER=${NVCC} -DCMAKE_CUDA_FLAGS=${flags}
                         -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)
    set(ENV{CUDAARCHS} "${ARCHITECTURES}")
  endif()
  unset(ENV{CMAKE_BUILD_TYPE})
  run(${CMAKE_COMMAND} -S source -B build -G ${GENERATOR} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
      ${settings} ${cmake_source})
  check_flags()
  run(${CMAKE_COMMAND} --build build)
  if(output MATCHES "samebits_compiled" AND NOT COMPILED)
    message(FATAL_ERROR "samebits::compiled was built, though nothing links it")
  endif()
  if(NOT NVCC)
    file(GLOB plugin ${work}/build/libplugin.*)
    run(build/loader ${plugin})
  endif()
  run(${CMAKE_COMMAND} --install build --prefix users_prefix)
  if(EXISTS ${work}/users_prefix)
    message(FATAL_ERROR "samebits added files to the user's installation")
  endif()
else()
  file(MAKE_DIRECTORY ${work}/build)
  run(${CXX} -std=c++20 ${cxx_flags} ${cflags} -c source/main.cpp source/plugin.cpp)
  set(link ${CXX} -Wl,-rpath,${work}/build)
  if(NVCC)
    run(${NVCC} --list-gpu-code)
    string(REGEX MATCHALL "sm_(75|[89][0-9]|1[0-9][0-9])" every_gpu "${output}")
    string(JOIN , code compute_75 ${every_gpu})
    run(${NVCC} -std=c++20 ${cuda_flags} ${cflags} -arch=compute_75 -code=${code} -c source/device.cu)
    set(link ${NVCC} -cudart shared -Xlinker=-rpath,${work}/build device.o)
  endif()
  run(${link} -shared plugin.o ${libs} -o build/libplugin.so)
  run(${link} main.o -Lbuild -lplugin ${libs} -o build/consumer)
endif()

separate_arguments(emulator UNIX_COMMAND "${EMULATOR}")
execute_process(COMMAND ${emulator} ${work}/build/consumer RESULT_VARIABLE status)
if(status EQUAL 77 AND NOT emulator)
  skip("built, but there is no CUDA device")
elseif(NOT status EQUAL 0)
  message(FATAL_ERROR "The consumer failed: ${status}")
endif()

if(cmake_source)
  run(${emulator} ${work}/build/plain)
endif()

# Without exceptions, an error is a message and an abort.
execute_process(COMMAND ${emulator} ${work}/build/consumer mistake WORKING_DIRECTORY ${work}
                RESULT_VARIABLE status ERROR_VARIABLE said)
if(NOT status MATCHES "abort" OR NOT said STREQUAL "samebits::range_view: the size is negative: -5\n")
  message(FATAL_ERROR "The consumer should print an error and abort, but gave ${status}: ${said}")
endif()
file(REMOVE_RECURSE ${work})
