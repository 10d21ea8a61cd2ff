// Without a device, the CUDA tests report that they were skipped, not that they passed.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <iostream>
#include <string_view>

#include "support/no_memory_pools.hpp"
#include "support/stream_waits.hpp"

// The program's own definitions come before those of the shared runtime, which they then call.
#define SAMEBITS_RUNTIME(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  const cudaError_t status = SAMEBITS_RUNTIME(cudaDeviceGetAttribute)(value, which, device);
  if (test::no_memory_pools::current != nullptr && which == cudaDevAttrMemoryPoolsSupported)
    *value = 0;
  return status;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (test::no_memory_pools::current != nullptr) return cudaErrorNotSupported;
  return SAMEBITS_RUNTIME(cudaMallocFromPoolAsync)(memory, bytes, pool, stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++test::stream_waits;
  return SAMEBITS_RUNTIME(cudaStreamSynchronize)(stream);
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (test::no_memory_pools::current != nullptr) ++test::no_memory_pools::current->allocations;
  return SAMEBITS_RUNTIME(cudaMalloc)(memory, bytes);
}

cudaError_t cudaFree(void* memory) {
  if (test::no_memory_pools::current != nullptr) ++test::no_memory_pools::current->frees;
  return SAMEBITS_RUNTIME(cudaFree)(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  const bool wants_none = argc > 1 && std::string_view{argv[1]} == "--without-device";
  if (!wants_none && (status != cudaSuccess || devices == 0)) {
    std::cout << "skipped: no CUDA device (" << cudaGetErrorString(status) << ")\n";
    return 77;
  }
  return doctest::Context{argc, argv}.run();
}
