# The reader of .npy and .npz files.
fuzz(npz test/checkpoint/fuzz.cpp -O1 test/checkpoint/files
     -max_total_time=5 -max_len=1024 -malloc_limit_mb=64)
