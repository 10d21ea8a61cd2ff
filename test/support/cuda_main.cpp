// Without a device, the CUDA tests report that they were skipped, not that they passed.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <iostream>
#include <string_view>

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
