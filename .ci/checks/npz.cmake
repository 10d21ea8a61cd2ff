# A short, seeded run of libFuzzer on the reader of .npy and .npz files.
check(fuzz_npz 1 "
  clang++-19 ${strict} -I${root}/test -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    ${root}/test/checkpoint/fuzz.cpp -o fuzz_npz
  rm -rf npz_corpus && mkdir npz_corpus
  setarch -R ./fuzz_npz -seed=1 -max_total_time=5 -max_len=1024 -malloc_limit_mb=64 -verbosity=0 \
    npz_corpus ${root}/test/checkpoint/files")
