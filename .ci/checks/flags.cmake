# Files with different flags in one program share no function of the library's.
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE includes)
file(WRITE ${PROJECT_BINARY_DIR}/host_and_device.cpp ${includes})
check(every_function_is_tagged 1 "
  clang-query-19 -f ${CMAKE_CURRENT_LIST_DIR}/untagged.query host_and_device.cpp -- \
    ${strict} -fopenmp -isystem ${mpi_include} ${as_cuda} 2>&1 | tee untagged.txt
  [[ $(tr -d '\\n' < untagged.txt) == '0 matches.' ]]")

set(mixed ${root}/test/golden/mixed_march.cpp)
check(mixed_march 1 "
  g++ ${flags} -Ofast -march=native -fno-inline -DFAST_HALF -c ${mixed} -o fast.o
  g++ ${flags} -O0 -c ${mixed} -o plain.o
  g++ -pthread fast.o plain.o -o fast_first
  g++ -pthread plain.o fast.o -o plain_first
  ./fast_first
  ./plain_first")
check(mixed_march_on_old_processor 1 "
  g++ ${flags} -O2 -march=haswell -DFAST_HALF -c ${mixed} -o haswell.o
  g++ ${flags} -O2 -c ${mixed} -o baseline.o
  g++ -pthread haswell.o baseline.o -o haswell_first
  qemu-x86_64 -cpu Nehalem ./haswell_first")

# Each build of the trainer runs alone, and with the other's inline functions linked before and
# after its own.
check(golden_and_training_mixed_march 2 "
  g++ ${ROOMY} ${strict} ${runnable} -Ofast -march=native -fno-inline -c ${root}/examples/train_lstm.cpp -o train_fast.o
  g++ ${ROOMY} ${flags} -O0 -c ${both} -o train_plain.o
  for pair in 'fast plain' 'plain fast'; do
    read -r own other <<< $pair
    g++ -pthread train_$own.o -o train_$own && ${digests} --quick ./train_$own || exit
    objcopy --localize-symbol=main train_$other.o bystander.o
    g++ -pthread train_$own.o bystander.o -o train_mixed && ${digests} --quick ./train_mixed || exit
    g++ -pthread bystander.o train_$own.o -o train_mixed && ${digests} --quick ./train_mixed || exit
  done
  ./train_plain
  ${digests} ./train_fast")

# The assembly is written in both of x86's dialects.
check(intel_syntax 1 "
  g++ ${flags} -O0 -masm=intel -pthread ${root}/test/simd/intel_syntax.cpp -o intel_syntax
  ./intel_syntax")

# strict<T> under the flags, pragmas and attributes that could change its plain operators. The
# golden cases have the same formulas under fast math, and on the device.
function(strict_loops name compiler options)
  check(strict_loops_${name} 1 "
    ${compiler} ${flags} -O0 -c ${root}/test/core/strict_expected.cpp -o expected_${name}.o
    ${compiler} ${flags} ${options} ${root}/test/core/strict_loops.cpp expected_${name}.o -o loops_${name}
    ${ARGN} ./loops_${name}")
endfunction()
set(with_fma "'-DATTRIBUTES=__attribute__((target(\"avx2,fma\")))'")
set(unseen "-O2 -funsafe-math-optimizations -fno-honor-nans -ffp-contract=fast")
strict_loops(gcc_target_lto g++ "-O3 -flto ${with_fma}")
strict_loops(gcc_pragma g++ "-O2 -mfma -DFAST_BY_PRAGMA")
strict_loops(guarded g++ "-O0 -DSAMEBITS_GUARDED_STRICT")
strict_loops(clang14 clang++-14 "${unseen} ${with_fma}")
strict_loops(clang19_lto clang++-19 "${unseen} -mavx2 -mfma -flto")
strict_loops(arm aarch64-linux-gnu-g++ "-O3 -static" qemu-aarch64)

set(clauses "${flags} -fopenmp ${root}/test/core/strict_openmp.cpp")
check(strict_has_no_openmp_sum 0 "
  g++ ${clauses} -DSUM -fsyntax-only 2> gcc_sum.txt && exit 1
  grep 'error: user defined reduction not found' gcc_sum.txt
  clang++-19 ${clauses} -DSUM -c -o /dev/null 2> clang_sum.txt && exit 1
  grep 'error: .*samebits: .* sum or product of strict values' clang_sum.txt")
