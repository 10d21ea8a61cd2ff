# The C++ blocks of the manual. Each compiles, and a program prints the text that follows it.
include(${root}/test/docs/snippets.cmake)
set(compile "clang++-19 -std=c++20 ${one_lane} -fopenmp -I${root}/include -I${root}/examples \
  -isystem ${mpi_include} -isystem /usr/include/eigen3 ${json}")

# Most blocks include the same header, so it is parsed once.
set(parsed ${PROJECT_BINARY_DIR}/samebits.pch)
check(docs_header 3 "${compile} -fpch-instantiate-templates -x c++-header -Wno-pragma-once-outside-header \
  ${root}/include/samebits/samebits.hpp -o ${parsed}")
set_tests_properties(docs_header PROPERTIES FIXTURES_SETUP docs_header)

file(GLOB pages ${root}/README.md ${root}/docs/*.md)
set(for_device "")
set(fragments "")
foreach(page IN LISTS pages)
  samebits_extract_snippets(snippets ${page})
  foreach(snippet IN LISTS snippets)
    cmake_path(GET snippet STEM name)
    file(STRINGS ${snippet} is_fragment REGEX "^void fragment\\(")
    file(STRINGS ${snippet} use_parsed REGEX "^#include <samebits/samebits.hpp>")
    list(TRANSFORM use_parsed REPLACE ".+" "-include-pch ${parsed}")
    if(snippet MATCHES "\\.cu$")
      list(APPEND for_device ${snippet})
    elseif(is_fragment)
      list(APPEND fragments ${snippet})
    elseif(EXISTS ${PROJECT_BINARY_DIR}/snippets/${name}.txt)
      check(docs_${name} 0 "
        cd snippets && rm -rf ${name} && mkdir ${name} && cd ${name}
        ${compile} ${use_parsed} ${snippet} -Wl,--as-needed -ltbb -o program
        ./program | diff ../${name}.txt -")
    else()
      check(docs_${name} 0 "${compile} ${use_parsed} -fsyntax-only ${snippet}")
    endif()
    if(TEST docs_${name})
      set_tests_properties(docs_${name} PROPERTIES FIXTURES_REQUIRED docs_header)
    endif()
  endforeach()
endforeach()

samebits_join_snippets(fragments.cpp ${fragments})
check(docs_fragments 0 "${compile} -fsyntax-only -Wno-unused snippets/fragments.cpp")

# One program has all the CUDA blocks, and runs those of the migration guide.
samebits_join_snippets(device_snippets.cuh ${for_device})
check(docs_cuda 2 "
  nvcc -std=c++20 -cudart shared -arch=compute_90 --extended-lambda --diag-error=20013,20015 \
    -Isnippets -I${root}/include -I${root}/test -isystem ${built}/doctest/usr/include \
    -Xcompiler=-ffp-contract=off -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN \
    ${root}/test/docs/migration_device.cu ${prebuilt} -o docs_cuda
  ${emulator} ./docs_cuda")

# Every link leads somewhere, and every public name of the host headers is on some page.
check(docs_links 0 "python3 ${root}/test/docs/links.py")
check(docs_names 0
      "python3 ${root}/test/docs/public_names.py clang-query-19 ${json} -fopenmp -isystem ${mpi_include}")
