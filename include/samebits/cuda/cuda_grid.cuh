#pragma once

#include <samebits/cuda/runtime.cuh>
#include <samebits/cuda/workspace.cuh>
#include <samebits/schedule/schedule.hpp>

namespace samebits {

/// Runs the algorithms on the current GPU, in order on one stream: by default the null stream.
///
/// Calls that return a value wait for the stream. The others only enqueue work, and can be
/// captured in a graph. Scratch memory comes from the workspace, or without one from
/// cudaMallocAsync. On a GPU without memory pools, it then comes from cudaMalloc, and a call that
/// needs some waits.
class cuda_grid {
 public:
  SAMEBITS_API cuda_grid() = default;
  SAMEBITS_API explicit cuda_grid(cudaStream_t stream) noexcept : stream_(stream) {}
  SAMEBITS_API explicit cuda_grid(cuda_workspace& workspace) noexcept : workspace_(&workspace) {}
  SAMEBITS_API cuda_grid(cudaStream_t stream, cuda_workspace& workspace) noexcept
      : stream_(stream), workspace_(&workspace) {}

  [[nodiscard]] SAMEBITS_API cudaStream_t stream() const noexcept { return stream_; }

  /// Null if there is none.
  [[nodiscard]] SAMEBITS_API cuda_workspace* workspace() const noexcept { return workspace_; }

 private:
  cudaStream_t stream_ = nullptr;
  cuda_workspace* workspace_ = nullptr;
};

template <>
inline constexpr bool detail::is_device_schedule<cuda_grid> = true;

}  // namespace samebits
