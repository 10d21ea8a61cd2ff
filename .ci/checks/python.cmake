# The Python package, as a wheel that is built from the source archive and installed outside the
# checkout. build/venv has no PyTorch, and build/torch has.
set(python ${root}/build/venv/bin/python)
set(python_with_torch ${root}/build/torch/bin/python)
set(pytest "-B -m pytest -q -p no:cacheprovider")

# Installs the package in `name`/installed. Further arguments are CMake's definitions.
function(wheel name cost)
  list(APPEND ARGN CMAKE_COMPILE_WARNING_AS_ERROR=ON SAMEBITS_KERNELS=${test_tree}/libsamebits_compiled.a)
  list(TRANSFORM ARGN REPLACE ".+" "'-Ccmake.define.\\0'")
  list(JOIN ARGN " " definitions)
  check(${name} ${cost} "
    rm -rf ${name}
    PATH=$PATH:${root}/build/venv/bin  # for Ninja
    (cd ${root} && ${python} -c 'import scikit_build_core.build as b; b.build_sdist(\"${PROJECT_BINARY_DIR}/${name}\")')
    ${python} -m pip wheel -q --no-cache-dir --no-deps --no-build-isolation -w ${name} ${name}/*.tar.gz \
      ${definitions}
    ${python} -m pip install -q --no-deps --target ${name}/installed ${name}/*.whl
    ls ${name}/installed/samebits/{py.typed,_core/__init__.pyi}
    nm -D --defined-only --format=just-symbols ${name}/installed/samebits/_core.*.so |
      diff - <(echo PyInit__core)")
  set_tests_properties(${name} PROPERTIES FIXTURES_SETUP ${name})
endfunction()

# Other checks need the cores, so OpenMP's idle threads must not spin.
function(check_wheel wheel name cost script)
  check(${name} ${cost} "
    export PYTHONPATH=$PWD/${wheel}/installed OMP_WAIT_POLICY=passive
    ${script}")
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${wheel})
endfunction()

wheel(python_wheel 9)
check_wheel(python_wheel python_with_numpy 1 "${python} ${pytest} ${root}/test/python/test_*.py")
set(tests ${root}/test/python/pytorch)
set(all_but_programs "${tests} --ignore=${tests}/test_programs.py -m 'not slow'")
# Plain PyTorch draws the samples and is the oracle, so it must round alike on every machine.
set(one_oracle "ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_CBWR=COMPATIBLE")
check_wheel(python_wheel python_operators 9
            "${one_oracle} ${python_with_torch} ${pytest} ${all_but_programs}")
check_wheel(python_wheel python_programs 9
            "${python_with_torch} ${pytest} ${tests}/test_programs.py -m 'not slow'")
check_wheel(python_wheel python_slow_tests 9
            "${one_oracle} ${python_with_torch} ${pytest} ${tests} -m slow")

# The same wheel on the oldest PyTorch that it serves. Only the programs need the other packages.
check_wheel(python_wheel python_with_oldest_pytorch 3 "
  [[ -x oldest_torch/bin/python ]] ||
    micromamba create -q -y -p ./oldest_torch -c conda-forge python=3.11 pytorch-cpu=2.10 numpy pip
  oldest_torch/bin/python -m pip install -q -c ${PROJECT_SOURCE_DIR}/requirements-pytorch.txt \
    expecttest pytest scipy
  ${one_oracle} oldest_torch/bin/python ${pytest} ${all_but_programs}")

if(emulator)
  wheel(python_cuda_wheel 9 SAMEBITS_CUDA=ON CMAKE_CUDA_ARCHITECTURES=90-virtual
        CMAKE_CUDA_RUNTIME_LIBRARY=Shared)
  check_wheel(python_cuda_wheel python_cuda_in_simulator 3
              "${emulator} --sync ${python_with_torch} ${pytest} ${root}/test/python/simulated")
endif()

file(GLOB extension ${root}/python/src/*.cpp ${root}/python/src/kernels/*.cpp)
include_all(python ${extension})
set(python_headers "-isystem $(${python} -m nanobind --include_dir) \
  -isystem $(${python} -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')")
check(tidy_python 3
      "${tidy} UnifiedSource_python.cpp -- ${strict} ${one_lane} -DSAMEBITS_COMPILED ${python_headers}")

# What only nvcc sees.
file(WRITE ${PROJECT_BINARY_DIR}/stubs/all_kernels.cpp "#include \"${root}/python/src/kernels/binding.hpp\"\n")
check(tidy_python_cuda 1 "${tidy} ${root}/python/src/device.cu -- ${strict} -Wno-error ${as_cuda} \
  -DSAMEBITS_COMPILED ${python_headers}")
