# Makes the target doctest::doctest: from the system, else from Debian's package unpacked in the
# build tree, else from a pinned download. Nothing is installed.
find_package(doctest 2.4.9 QUIET)
if(doctest_FOUND)
  return()
endif()

set(doctest_root ${CMAKE_CURRENT_BINARY_DIR}/doctest)
set(doctest_header ${doctest_root}/usr/include/doctest/doctest.h)

find_program(APT_GET apt-get)
find_program(DPKG dpkg)
if(NOT EXISTS ${doctest_header} AND APT_GET AND DPKG)
  message(STATUS "samebits: fetching doctest-dev with apt-get")
  file(MAKE_DIRECTORY ${doctest_root}/lists/partial)
  set(here WORKING_DIRECTORY ${doctest_root} OUTPUT_QUIET ERROR_QUIET TIMEOUT 120)
  execute_process(COMMAND ${APT_GET} download doctest-dev RESULT_VARIABLE failed ${here})
  if(failed)
    # A fresh machine has no package lists, and only root may update the system's.
    set(private -o Dir::State::Lists=${doctest_root}/lists -o Dir::Cache=${doctest_root}/cache)
    execute_process(COMMAND ${APT_GET} ${private} update ${here})
    execute_process(COMMAND ${APT_GET} ${private} download doctest-dev ${here})
  endif()
  file(GLOB package ${doctest_root}/doctest-dev_*.deb)
  if(package)
    execute_process(COMMAND ${DPKG} -x ${package} ${doctest_root})
  endif()
  file(REMOVE_RECURSE ${doctest_root}/lists ${doctest_root}/cache)
endif()

if(NOT EXISTS ${doctest_header})
  set(url https://raw.githubusercontent.com/doctest/doctest/v2.4.9/doctest/doctest.h)
  message(STATUS "samebits: downloading ${url}")
  file(DOWNLOAD ${url} ${doctest_header}.part STATUS status TLS_VERIFY ON TIMEOUT 120)
  file(SHA256 ${doctest_header}.part hash)
  if(NOT hash STREQUAL 041dced3b82ed2d6c920977fcba16e8b9e49daaa200c81ba0ccec529a4f1fd5d)
    message(FATAL_ERROR "The tests need doctest 2.4.9 or later, and the download did not give the "
                        "expected file (${status}). Install doctest, or set doctest_ROOT.")
  endif()
  file(RENAME ${doctest_header}.part ${doctest_header})
endif()

add_library(doctest::doctest INTERFACE IMPORTED)
target_include_directories(doctest::doctest INTERFACE ${doctest_root}/usr/include)
