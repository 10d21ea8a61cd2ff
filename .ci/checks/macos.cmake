# Compiles for macOS on Arm, with the system's headers and the libc++ 18 that come with Zig. Nothing is
# linked or run.
include(${root}/test/docs/snippets.cmake)

file(GLOB zig ${root}/build/venv/lib/*/site-packages/ziglang/lib)
set(for_macos "clang++-19 --target=arm64-apple-macos13.3 -nostdinc -isystem ${zig}/libcxx/include \
  -isystem ${zig}/libcxxabi/include -isystem $(clang++-19 -print-resource-dir)/include \
  -isystem ${zig}/libc/include/any-macos-any -D_LIBCPP_ABI_VERSION=1 -D_LIBCPP_ABI_NAMESPACE=__1 \
  -D_LIBCPP_PSTL_CPU_BACKEND_SERIAL -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE ${flags} \
  -Xclang -fopenmp -isystem ${mpi_include} -isystem /usr/include/eigen3 -isystem macos/include")

# Other libraries, without the headers of Linux that lie beside them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/macos/include)
file(GLOB libraries /usr/include/CLI /usr/include/doctest /usr/include/nlohmann /usr/include/pcre2.h
     /usr/include/oneapi /usr/include/tbb)
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK ${library} ${PROJECT_BINARY_DIR}/macos/include/${name} SYMBOLIC)
endforeach()

# Every host header, with the tests that instantiate most of their templates and NEON kernels.
include_all(macos every_header.cpp ${root}/test/interop/integer_types.cpp ${root}/test/golden/main.cpp)
check(macos_headers 2 "${for_macos} -c UnifiedSource_macos.cpp -o macos/headers.o")

# The examples, and the host blocks of the README and the manual, which may leave things unused.
file(GLOB pages ${root}/README.md ${root}/docs/*.md)
set(blocks "")
set(specialising "")
foreach(page IN LISTS pages)
  samebits_extract_snippets(snippets ${page})
  list(FILTER snippets INCLUDE REGEX "\\.cpp$")
  foreach(snippet IN LISTS snippets)
    file(STRINGS ${snippet} specialises REGEX "^struct samebits::")
    if(specialises)  # which cannot be done in another namespace
      list(APPEND specialising ${snippet})
    else()
      list(APPEND blocks ${snippet})
    endif()
  endforeach()
endforeach()
samebits_join_snippets(manual.cpp ${blocks})
include_all(manual ${specialising} snippets/manual.cpp)
file(GLOB_RECURSE sources ${root}/examples/*.cpp ${root}/docs/*.cpp)
include_programs(examples ${sources})
check(macos_examples_and_manual 2 "
  for source in UnifiedSource_{examples,tool,manual}.cpp; do
    ${for_macos} ${one_lane} -DSAMEBITS_COMPILED -Wno-everything -Wformat -fsyntax-only $source
  done")
