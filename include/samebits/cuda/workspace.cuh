// Scratch memory that the caller keeps. Whatever the size of the input, a tree reduction needs room
// for at most 8,193 values, and an exact one 1.1 KiB.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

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
  SAMEBITS_API explicit cuda_workspace(Bytes bytes) {
    move_to(detail::checked_size(call, "the size", bytes));
  }

  /// Uses the caller's device memory, which needs no alignment and no particular contents.
  template <integer Bytes>
  SAMEBITS_API cuda_workspace(void* memory, Bytes bytes)
      : memory_(memory), size_(detail::checked_size(call, "the size", bytes)) {
    if (size_ != 0) detail::check_on_device(call, "the memory", static_cast<std::byte*>(memory));
  }

  SAMEBITS_API ~cuda_workspace() {
    for (void* const block : owned_) static_cast<void>(cudaFree(block));
  }

  cuda_workspace(const cuda_workspace&) = delete;
  cuda_workspace& operator=(const cuda_workspace&) = delete;

  [[nodiscard]] SAMEBITS_API void* data() const noexcept { return memory_; }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return size_; }

 private:
  friend class detail::cuda_executor;

  static constexpr const char* call = "cuda_workspace";

  /// The memory so far stays, as enqueued work and graphs may still use it.
  SAMEBITS_API void move_to(std::size_t bytes) {
    detail::check_cuda(call, "allocating device memory", cudaMalloc(&owned_.emplace_back(), bytes));
    memory_ = owned_.back();
    size_ = bytes;
  }

  void* memory_ = nullptr;
  std::size_t size_ = 0;
  std::vector<void*> owned_;
  bool grows_ = false;
  detail::error_slot errors_;
};

}  // namespace samebits
