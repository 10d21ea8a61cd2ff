// Tensors in device memory.
#pragma once

#include <cstddef>

#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/nn/runtime/memory.hpp>

namespace samebits::detail::net {

template <>
struct memory_of<cuda_grid> {
  static memory_space space(const cuda_grid& grid) noexcept {
    static constexpr device_memory runtime{allocate, release, copy, clear, wait};
    return {&runtime, grid.stream()};
  }

 private:
  static void* allocate(std::size_t bytes) {
    void* memory = nullptr;
    check_cuda("nn", "allocating device memory", cudaMalloc(&memory, bytes));
    return memory;
  }

  static void release(void* memory) noexcept { static_cast<void>(cudaFree(memory)); }

  static void copy(void* stream, void* to, const void* from, std::size_t bytes) {
    check_cuda(
        "nn", "copying memory",
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
  }

  static void clear(void* stream, void* to, std::size_t bytes) {
    check_cuda("nn", "clearing memory",
               cudaMemsetAsync(to, 0, bytes, static_cast<cudaStream_t>(stream)));
  }

  static void wait(void* stream) {
    check_cuda("nn", "the work on the stream",
               cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
  }
};

}  // namespace samebits::detail::net
