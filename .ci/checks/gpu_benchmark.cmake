# The GPU script on its benchmark and its smallest test, and the limits on a tree sum's counts.
set(gpu_doctest ${built}/doctest/usr/include/doctest/doctest.h)
set(gpu_run "${root}/bench/gpu/run --out gpu --only benchmark,interop,pytorch")
if(EXISTS ${gpu_doctest})
  string(APPEND gpu_run " --doctest ${gpu_doctest}")
endif()
if(emulator)
  check(gpu_benchmark 3 "
    export NVCC_APPEND_FLAGS=${one_lane}
    ${gpu_run} --emulator \"${emulator}\"
    BENCHMARK=gpu/benchmark ${root}/bench/gpu/counts ${emulator} --stats")
else()
  check(gpu_benchmark 3 "${gpu_run}")
endif()

check(gpu_script 1 "bash ${PROJECT_SOURCE_DIR}/checks/gpu_script.sh")

# The benchmark's kernels, whose product tiles are the nearest to the limit on registers, for the
# GPU on which they need the most.
check(gpu_spills 2 "
  [[ ! -f ${gpu_doctest} ]] || export DOCTEST=${gpu_doctest}
  ARCHITECTURES=120 ${root}/bench/gpu/spills ${root}/bench/gpu/main.cu")

check(tidy_gpu_benchmark 2 "
  ${tidy} ${root}/bench/gpu/host.cpp -- ${strict} ${one_lane}
  ${tidy} ${root}/bench/gpu/*.cu -- ${strict} -I${root}/test -Wno-error ${as_cuda}")
