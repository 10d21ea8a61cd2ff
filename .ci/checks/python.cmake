# The Python package, as a wheel that is installed outside the checkout.
set(python ${root}/build/venv/bin/python)
check(python_package 3 "
  rm -rf wheel
  ${python} -m pip wheel -q --no-deps --no-build-isolation -w wheel ${root} \
    -Ccmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON '-Ccmake.define.CMAKE_CXX_FLAGS=${ROOMY} ${runnable}'
  ${python} -m pip install -q --no-deps --target wheel/installed wheel/*.whl
  PYTHONPATH=wheel/installed ${python} -B -m pytest -q -p no:cacheprovider ${root}/test/python")

file(GLOB extension ${root}/python/src/*.cpp)
include_all(python ${extension})
check(tidy_python 1 "${tidy} UnifiedSource_python.cpp -- ${strict} ${one_lane} -DSAMEBITS_COMPILED \
  -isystem $(${python} -m nanobind --include_dir) \
  -isystem $(${python} -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')")
