# The self test's probes fire under the flags that cause each symptom, and under no others.
# `probed` adds a copy of test/audit/flags.cpp to `script`, and its object file to `objects`.
function(probed group compiler expected)
  list(LENGTH objects count)
  set(object ${group}_${count}.o)
  set(objects ${objects} ${object} PARENT_SCOPE)
  set(script "${script}
    ${compiler} -std=c++20 -I${root}/include -I${root}/test '-DFLAGS=\"${compiler}\"' \
      '-DEXPECTED=\"${expected}\"' -c ${root}/test/audit/flags.cpp -o ${object}" PARENT_SCOPE)
endfunction()

block()
  set(script "")
  set(objects "")
  set(regroup "-fassociative-math -fno-signed-zeros -fno-trapping-math")
  probed(host "g++ -O0" "")
  probed(host "g++ -O3 -mfma -ffp-contract=off" "")
  probed(host "g++ -O2 -mfma" "fused")
  probed(host "g++ -O2 ${regroup}" "reassociated")
  probed(host "g++ -O2 -freciprocal-math" "approximated")
  probed(host "g++ -O2 -ffinite-math-only" "finite_only")
  probed(host "g++ -Ofast -fno-inline" "reassociated approximated finite_only")
  probed(host "clang++-19 -O2" "")
  probed(host "clang++-19 -O0 -mfma" "fused")
  probed(host "clang++-19 -O2 ${regroup}" "reassociated")
  list(JOIN objects " " forward)
  list(REVERSE objects)
  list(JOIN objects " " backward)
  check(probes_on_the_host 1 "${script}
    g++ ${forward} -o probes && ./probes
    g++ ${backward} -o probes && ./probes")
endblock()

# Linking with fast math also turns flushing on. The statistical tests keep their bits under it.
foreach(compiler IN ITEMS g++ clang++-19)
  block()
    set(script "")
    set(objects "")
    probed(${compiler} "${compiler} -O3 -ffast-math -march=native -DWITH_STATISTICS"
           "fused reassociated approximated finite_only flushed")
    check(probes_and_statistics_with_fast_math_${compiler} 1 "${script}
      ${compiler} -ffast-math -pthread ${objects} -o fast_${compiler} && ./fast_${compiler}")
  endblock()
endforeach()

block()
  set(script "")
  set(objects "")
  set(device "nvcc -x cu -arch=compute_75")
  probed(device "${device}" "fused")
  probed(device "${device} -fmad=false" "")
  probed(device "${device} -fmad=false -ftz=true" "flushed")
  probed(device "${device} -fmad=false -prec-sqrt=false" "approximated")
  probed(device "${device} --use_fast_math" "fused approximated flushed")
  list(JOIN objects " " objects)
  check(probes_on_the_device 1 "${script}
    nvcc -cudart shared ${objects} -o device_probes
    ${emulator} ./device_probes")
  set_tests_properties(probes_on_the_device PROPERTIES SKIP_RETURN_CODE 77)
endblock()

fuzz(metrics "test/audit/fuzz_metrics.cpp ${root}/tools/json.cpp" -O0 test/audit/metrics
     -max_total_time=4 -max_len=512 -timeout=5)
