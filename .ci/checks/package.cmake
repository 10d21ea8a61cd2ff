# What a user's build asks of the library. These need git, pkg-config and micromamba, and the
# packages of mpi.cmake.

# Each way in which nvcc gets its flags. The others lead to one of these, and test/consumer has them
# all for the host. The library's kernels are built in only two: by hand for every GPU, and by CMake
# for the newer ones.
foreach(how copy add_subdirectory find_package pkg_config)
  set(architectures 75-virtual)
  set(light ON)
  if(how STREQUAL find_package)
    set(architectures 75 90-real 120-real)
  endif()
  if(how MATCHES "^(copy|find_package)$")
    set(light OFF)
  endif()
  add_test(NAME cuda_consumer_by_${how}
           COMMAND ${CMAKE_COMMAND} -DHOW=${how} -DCXX=g++ "-DGENERATOR=Unix Makefiles" -DNVCC=${nvcc}
                   "-DARCHITECTURES=${architectures}" "-DEMULATOR=${emulator}" -DLIGHT=${light}
                   -P ${root}/test/consumer/check.cmake)
  set_tests_properties(cuda_consumer_by_${how} PROPERTIES COST 1)
endforeach()

check(consumer_of_compiled 1 "${CMAKE_COMMAND} -DHOW=find_package -DCOMPILED=ON -DCXX=g++ \
  '-DGENERATOR=Unix Makefiles' -P ${root}/test/consumer/check.cmake")

check(installed_tool 0 "
  rm -rf installed moved
  ${CMAKE_COMMAND} --install ${test_tree} --prefix installed >/dev/null
  mv installed moved
  moved/bin/samebits --help")

check(deb_dependencies 0 "
  rm -rf debs
  ${CMAKE_CPACK_COMMAND} -G DEB --config ${test_tree}/CPackConfig.cmake -B debs
  dpkg-deb --field debs/*.deb Depends | grep -E 'libc6 [(]>= .*libstdc[+][+]6 [(]>= '")

# Every header at once, the opt-in ones too, without exceptions. Each object is linked twice, which
# fails if a header defines anything that a second file could not define again.
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE lines)
set(for_nvcc ${lines})
list(FILTER for_nvcc EXCLUDE REGEX "safetensors")  # which is host code, and slow to compile
file(WRITE ${PROJECT_BINARY_DIR}/every_header.cu ${for_nvcc})
list(FILTER lines EXCLUDE REGEX "\\.cuh>")
file(WRITE ${PROJECT_BINARY_DIR}/every_header.cpp ${lines})
set(bare "${strict} -fno-exceptions -fno-rtti -fopenmp -fPIC -isystem ${mpi_include}")
check(every_header_without_exceptions 1 "
  g++ ${bare} -c every_header.cpp -o every_cpp.o
  nvcc -std=c++20 -Werror all-warnings -I${root}/include -isystem ${mpi_include} -c every_header.cu \
    -Xcompiler=-Wall,-Wextra,-Wconversion,-Wshadow,-fno-exceptions,-fno-rtti,-fopenmp,-fPIC -o every_cu.o
  cp every_cpp.o again_cpp.o
  cp every_cu.o again_cu.o
  g++ -shared every_cpp.o again_cpp.o every_cu.o again_cu.o -o every_header.so
  clang++-19 ${bare} -stdlib=libc++ -fsyntax-only every_header.cpp")

# The oldest CUDA, with its CCCL 2.8: every header, CCCL's cases and the golden ones. They are not
# run, as the simulator stands in for CUDA 13's runtime. The package is cuda-nvcc without its GCC.
set(cuda_12 ${PROJECT_BINARY_DIR}/cuda_12)
file(WRITE ${PROJECT_BINARY_DIR}/with_cuda_12.cu [[
#include "consumer/cccl.cu"
#include "cuda/golden_test.cu"
#include "every_header.cu"
]])
check(cuda_12.9 3 "
  command -v micromamba >/dev/null || { echo 'skipped: no micromamba'; exit; }
  [[ -x ${cuda_12}/bin/nvcc ]] || micromamba create -q -y -p ${cuda_12} -c conda-forge cuda-nvcc-impl=12.9
  ${cuda_12}/bin/nvcc -std=c++20 -arch=compute_75 -Werror all-warnings ${one_lane} \
    -Ofc=max -Xcompiler=-fopenmp,-fsyntax-only \
    -I${root}/include -I${root}/test -isystem ${built}/doctest/usr/include -isystem ${mpi_include} \
    -DCCCL_WANTED=2008 -c with_cuda_12.cu -o /dev/null")
set_tests_properties(cuda_12.9 PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: no micromamba")

check(light_includes 0 "${CMAKE_COMMAND} -DCXX=g++ -P ${root}/test/consumer/light.cmake")
