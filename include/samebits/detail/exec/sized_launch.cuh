// Launches kernels whose blocks may need more than the 48 KiB of shared memory that all GPUs give
// without being asked.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// What a block can ask for on compute capability 7.5, and on every later GPU.
inline constexpr std::size_t least_block_memory = std::size_t{64} << 10;

/// What a block can ask for on this GPU.
inline std::size_t most_block_memory(const cuda_executor& on) {
  int device = 0;
  int bytes = 0;
  check_cuda(on.call(), "finding the device", cudaGetDevice(&device));
  check_cuda(on.call(), "asking for the size of shared memory",
             cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return static_cast<std::size_t>(bytes);
}

/// A launch bound: `most` blocks, or as many as shared memory holds, which may then take more
/// registers. Compute capabilities 9 and 10 have 228 KiB, and most others 100.
template <class Memory>
constexpr int blocks_with(int most) noexcept {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1100
  constexpr std::size_t bytes = 228 << 10;
#else
  constexpr std::size_t bytes = 100 << 10;
#endif
  return smaller(most, static_cast<int>(bytes / (sizeof(Memory) + 1024)));
}

/// In a kernel that was launched with `Memory`.
template <class Memory>
__device__ SAMEBITS_INLINE Memory& block_memory() noexcept {
  extern __shared__ uint4 block_memory_words[];
  return *reinterpret_cast<Memory*>(block_memory_words);
}

/// A block with a `Memory` for each task. The kernel's last parameter is the task of block 0.
template <class Memory, class Job>
void launch_with_memory(const cuda_executor& on, void (*kernel)(Job, std::size_t),
                        std::size_t tasks, Job job) {
  const auto* const entry = reinterpret_cast<const void*>(kernel);
  if constexpr (sizeof(Memory) > std::size_t{48} << 10) {
    check_cuda(
        on.call(), "asking for shared memory",
        cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Memory)));
  }
  constexpr std::size_t most_blocks = std::size_t{1} << 30;
  for (std::size_t first = 0; first < tasks; first += most_blocks) {
    void* addresses[] = {&job, &first};
    check_cuda(on.call(), "launching a kernel",
               cudaLaunchKernel(entry, static_cast<unsigned>(smaller(tasks - first, most_blocks)),
                                block_threads, addresses, sizeof(Memory), on.stream()));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
