# These tests are about types, so they are built for a quick compilation.
target_compile_options(test_interop PRIVATE -O0)
if(with_cuda)
  target_compile_options(test_cuda_interop PRIVATE -Xcompiler=-O0)
endif()
