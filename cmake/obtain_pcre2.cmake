# Makes the target samebits_pcre2: from the system, else from Debian's package unpacked in the build
# tree, else from a pinned download, which is fetched and compiled when the target is first needed.
# Nothing is installed. In the last two cases the header is in pcre2/usr/include of the build tree.
include(${CMAKE_CURRENT_LIST_DIR}/obtain_headers.cmake)
block()
  add_library(samebits_pcre2 INTERFACE)
  find_path(PCRE2_INCLUDE_DIR pcre2.h)
  find_library(PCRE2_LIBRARY pcre2-8)
  if(PCRE2_INCLUDE_DIR AND PCRE2_LIBRARY)
    set(headers ${PCRE2_INCLUDE_DIR})
    set(library ${PCRE2_LIBRARY})
  else()
    set(root ${PROJECT_BINARY_DIR}/pcre2)
    set(headers ${root}/usr/include)
    if(NOT EXISTS ${headers}/pcre2.h)
      samebits_unpack_debian(libpcre2-dev ${root})
    endif()
    file(GLOB library ${root}/usr/lib/*/libpcre2-8.a)
  endif()

  if(NOT library)
    message(STATUS "samebits: building llm will download PCRE2; -DSAMEBITS_LLM=OFF leaves it out")
    set(library ${root}/usr/lib/libpcre2-8.a)
    include(ExternalProject)
    ExternalProject_Add(pcre2_build PREFIX ${root} EXCLUDE_FROM_ALL ON TLS_VERIFY ON
      URL https://github.com/PCRE2Project/pcre2/releases/download/pcre2-10.42/pcre2-10.42.tar.gz
      URL_HASH SHA256=c33b418e3b936ee3153de2c61cc638e7e4fe3156022a5c77d0711bcbb9d64f1f
      CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${root}/usr -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_C_FLAGS=-O1
                 -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.5
                 -DPCRE2_BUILD_TESTS=OFF -DPCRE2_BUILD_PCRE2GREP=OFF
      BUILD_BYPRODUCTS ${library})
    add_dependencies(samebits_pcre2 pcre2_build)
  endif()
  target_include_directories(samebits_pcre2 SYSTEM INTERFACE ${headers})
  target_link_libraries(samebits_pcre2 INTERFACE ${library})
endblock()
