# Unpacks one of Debian's packages in the folder `root`, if this is such a system and it can be had.
function(samebits_unpack_debian name root)
  find_program(APT_GET apt-get)
  find_program(DPKG dpkg)
  if(NOT APT_GET OR NOT DPKG)
    return()
  endif()
  message(STATUS "samebits: fetching ${name} with apt-get")
  file(MAKE_DIRECTORY ${root}/lists/partial)
  set(here WORKING_DIRECTORY ${root} OUTPUT_QUIET ERROR_QUIET TIMEOUT 120)
  execute_process(COMMAND ${APT_GET} download ${name} RESULT_VARIABLE failed ${here})
  if(failed)
    # A fresh machine has no package lists, and only root may update the system's.
    set(private -o Dir::State::Lists=${root}/lists -o Dir::Cache=${root}/cache)
    execute_process(COMMAND ${APT_GET} ${private} update ${here})
    execute_process(COMMAND ${APT_GET} ${private} download ${name} ${here})
  endif()
  file(GLOB package ${root}/${name}_*.deb)
  if(package)
    execute_process(COMMAND ${DPKG} -x ${package} ${root})
  endif()
  file(REMOVE_RECURSE ${root}/lists ${root}/cache)
endfunction()

# Makes the global target NAME::NAME of a header-only library: from the system, else from Debian's
# package unpacked in the build tree, else from a pinned download. Nothing is installed. In the last
# two cases the headers are in NAME/usr/include, under the calling folder's part of the build tree.
#
# HEADER is one of them, as it is included. INCLUDES is its folder in the download. WITHOUT is the
# option that turns off what needs the library.
function(samebits_obtain_headers name version)
  cmake_parse_arguments(PARSE_ARGV 2 the "" "HEADER;DEBIAN;URL;SHA256;INCLUDES;WITHOUT" "")
  find_package(${name} ${version} QUIET GLOBAL)
  if(${name}_FOUND)
    return()
  endif()

  set(root ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(header ${root}/usr/include/${the_HEADER})

  if(NOT EXISTS ${header})
    samebits_unpack_debian(${the_DEBIAN} ${root})
  endif()

  if(NOT EXISTS ${header})
    set(archive ${root}/download.tar.gz)
    message(STATUS "samebits: downloading ${the_URL}")
    file(DOWNLOAD ${the_URL} ${archive} STATUS status TLS_VERIFY ON TIMEOUT 120)
    file(SHA256 ${archive} hash)
    if(NOT hash STREQUAL the_SHA256)
      message(FATAL_ERROR "${name} ${version} or later is needed, and the download did not give the "
                          "expected file (${status}). Install it, set ${name}_ROOT, or configure "
                          "with -D${the_WITHOUT}=OFF.")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${root} PATTERNS ${the_INCLUDES})
    file(COPY ${root}/${the_INCLUDES} DESTINATION ${root}/usr/include)
  endif()

  add_library(${name}::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${name}::${name} INTERFACE ${root}/usr/include)
endfunction()
