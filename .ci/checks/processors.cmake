# A virtual machine may hide any one feature, so each that the AVX2 kernels use is asked for.
check(hidden_features 1 "
  g++ ${strict} -O0 -pthread ${root}/test/core/features.cpp -o features
  qemu-x86_64 -cpu Haswell ./features | grep -x avx2
  for feature in avx avx2 f16c fma popcnt xsave; do
    qemu-x86_64 -cpu Haswell,-$feature ./features | grep -x scalar
  done")
