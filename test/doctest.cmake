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
  set(url https://github.com/doctest/doctest/archive/refs/tags/v2.4.11.tar.gz)
  set(archive ${doctest_root}/doctest.tar.gz)
  message(STATUS "samebits: downloading ${url}")
  file(DOWNLOAD ${url} ${archive} STATUS status TLS_VERIFY ON TIMEOUT 120)
  file(SHA256 ${archive} hash)
  if(NOT hash STREQUAL 632ed2c05a7f53fa961381497bf8069093f0d6628c5f26286161fbd32a560186)
    message(FATAL_ERROR "The tests need doctest 2.4.9 or later, and the download did not give the "
                        "expected file (${status}). Install doctest, or set doctest_ROOT.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${doctest_root})
  file(COPY ${doctest_root}/doctest-2.4.11/doctest/doctest.h
       DESTINATION ${doctest_root}/usr/include/doctest)
endif()

add_library(doctest::doctest INTERFACE IMPORTED)
target_include_directories(doctest::doctest INTERFACE ${doctest_root}/usr/include)
