#pragma once

#include <cstddef>

#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/owned_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class T>
owned_array<T> device_array(const cuda_executor& on, std::size_t count) {
  void* memory = nullptr;
  check_cuda(on.call(), "allocating device memory", cudaMalloc(&memory, count * sizeof(T)));
  return {memory, count, [](void* block) noexcept { static_cast<void>(cudaFree(block)); }};
}

}  // namespace samebits::SAMEBITS_DETAIL
