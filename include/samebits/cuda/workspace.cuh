#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/error_record.cuh>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/memory.cuh>

namespace samebits {
namespace SAMEBITS_DETAIL {
class cuda_executor;
}

/// Scratch memory on the device, so that calls allocate nothing, and the record of their first
/// asynchronous error. It serves one stream at a time, and must outlive the work and the graphs
/// that use it. Contexts refer to it, so it does not move.
class cuda_workspace {
 public:
  /// Enough for any reduction of values of up to 16 bytes, and for `digest`.
  static constexpr std::size_t default_size = std::size_t{256} << 10;

  SAMEBITS_API cuda_workspace() : cuda_workspace(default_size) {}

  /// Allocates `bytes` on the current device.
  template <integer Bytes>
  SAMEBITS_API explicit cuda_workspace(Bytes bytes)
      : size_(detail::checked_size(call, "the size", bytes)) {
    detail::check_cuda(call, "allocating device memory", cudaMalloc(&memory_, size_));
    owns_memory_ = true;
  }

  /// Uses the caller's device memory, which needs no alignment and no particular contents.
  template <integer Bytes>
  SAMEBITS_API cuda_workspace(void* memory, Bytes bytes)
      : memory_(memory), size_(detail::checked_size(call, "the size", bytes)) {
    if (size_ != 0) detail::check_on_device(call, "the memory", static_cast<std::byte*>(memory));
  }

  SAMEBITS_API ~cuda_workspace() {
    if (owns_memory_) static_cast<void>(cudaFree(memory_));
  }

  cuda_workspace(const cuda_workspace&) = delete;
  cuda_workspace& operator=(const cuda_workspace&) = delete;

  [[nodiscard]] SAMEBITS_API void* data() const noexcept { return memory_; }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return size_; }

 private:
  friend class detail::cuda_executor;

  static constexpr const char* call = "cuda_workspace";

  void* memory_ = nullptr;
  std::size_t size_;
  bool owns_memory_ = false;
  detail::error_slot errors_;
};

}  // namespace samebits
