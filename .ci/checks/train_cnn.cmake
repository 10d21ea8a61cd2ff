# The example ends on the same digest with another compiler's fast math, and on the device.
set(example ${root}/examples/train_cnn.cpp)
set(same_digest "bash ${root}/test/examples/train_cnn.sh")

check(train_cnn_with_clang 1 "
  ${clang_Ofast} ${strict} -march=native -pthread ${example} ${prebuilt} -o cnn_clang
  ${same_digest} ./cnn_clang")
check(train_cnn_on_the_device 2 "
  nvcc -std=c++20 -cudart shared -arch=compute_90 --use_fast_math -Werror all-warnings \
    -I${root}/include -x cu ${example} ${prebuilt} -o cnn_device
  ${same_digest} --quick ${emulator} ./cnn_device")
