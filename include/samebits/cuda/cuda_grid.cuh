// The schedule for the GPU.
//
// Registered host memory that the GPU maps at another address is refused: pass the pointer from
// cudaHostGetDevicePointer. On a GPU without memory pools, a captured call that needs scratch
// memory and has no workspace throws, and leaves the capture intact.
//
// The record of an asynchronous error is one page of page-locked host memory. It belongs to the
// workspace, or else to the device and the stream's handle, which CUDA may give to a new stream.
// Later calls still run after such an error, and a graph reports at each launch to the context that
// it was captured with.
#pragma once

#include <cstddef>

#include <samebits/cuda/runtime.cuh>
#include <samebits/cuda/workspace.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// For a call from a framework that has its own allocator, and that does not call `synchronize`.
class cuda_framework {
 public:
  /// Scratch memory, aligned as cudaMalloc's, for work on the call's stream.
  virtual loan lend(std::size_t bytes) = 0;

  /// A kernel checks the call's arguments, so the next wait may throw.
  virtual void expect_verdict() noexcept = 0;

 protected:
  ~cuda_framework() = default;
};

}  // namespace SAMEBITS_DETAIL

/// Runs the algorithms on the current GPU, in order on one stream: by default the null stream.
///
/// Calls that return a value wait for the stream. The others only enqueue work, and can be
/// captured in a graph. Scratch memory comes from the workspace, or without one from the library's
/// memory pool, which keeps up to 1/32 of the GPU's memory between calls. On a GPU without memory
/// pools, it then comes from cudaMalloc, and a call that needs some waits.
class cuda_grid {
 public:
  SAMEBITS_API cuda_grid() = default;
  SAMEBITS_API explicit cuda_grid(cudaStream_t stream) noexcept : stream_(stream) {}
  SAMEBITS_API explicit cuda_grid(cuda_workspace& workspace) noexcept : workspace_(&workspace) {}
  SAMEBITS_API cuda_grid(cudaStream_t stream, cuda_workspace& workspace) noexcept
      : stream_(stream), workspace_(&workspace) {}
  SAMEBITS_API cuda_grid(cudaStream_t stream, detail::cuda_framework& framework) noexcept
      : stream_(stream), framework_(&framework) {}

  [[nodiscard]] SAMEBITS_API cudaStream_t stream() const noexcept { return stream_; }

  /// Null if there is none.
  [[nodiscard]] SAMEBITS_API cuda_workspace* workspace() const noexcept { return workspace_; }

 private:
  friend class detail::cuda_executor;

  cudaStream_t stream_ = nullptr;
  cuda_workspace* workspace_ = nullptr;
  detail::cuda_framework* framework_ = nullptr;
};

template <>
inline constexpr bool detail::is_device_schedule<cuda_grid> = true;

}  // namespace samebits
