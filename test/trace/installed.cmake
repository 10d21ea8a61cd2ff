# Installs BUILD, and runs the commands of PAGE in a copy of FOLDER with that installation.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET PAGE STEM name)
set(work ${CMAKE_CURRENT_BINARY_DIR}/transcript_${name})
file(REMOVE_RECURSE ${work})
file(COPY ${FOLDER}/ DESTINATION ${work}/files NO_SOURCE_PERMISSIONS PATTERN build EXCLUDE)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --config "${CONFIG}"
                        --prefix ${work}/installed OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
set(ENV{PATH} "${work}/installed/bin:${cmake_folder}:$ENV{PATH}")
set(ENV{CMAKE_PREFIX_PATH} ${work}/installed)
set(ENV{CMAKE_GENERATOR} ${GENERATOR})
set(ENV{CXX} ${COMPILER})
set(ENV{CHECKOUT} ${CMAKE_CURRENT_LIST_DIR}/../..)
execute_process(COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/transcript.sh ${PAGE}
                WORKING_DIRECTORY ${work}/files COMMAND_ERROR_IS_FATAL ANY)
