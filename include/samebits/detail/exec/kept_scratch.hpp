// Scratch memory that the calling thread keeps between calls, so that a loop stops allocating.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include <samebits/detail/platform/thread_buffer.hpp>
#include <samebits/detail/platform/unloading.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// At least `bytes` of uninitialised memory, on a cache line, for the object's lifetime. A nested
/// use finds the thread's buffer taken and makes its own, and the larger of the two stays.
class kept_scratch {
 public:
  explicit kept_scratch(std::size_t bytes) {
    if (bytes == 0) return;
    held_ = std::exchange(kept(), {});
    if (held_.size >= bytes) return;
    release_buffer(held_);
    held_ = {::operator new(bytes, buffer_alignment), bytes};
    if (!program_state::thread_buffer_has_owner && !is_being_unloaded()) {
      thread_local const thread_buffer_owner until_the_thread_ends;
    }
  }

  ~kept_scratch() {
    if (program_state::thread_buffer_has_owner && held_.size > kept().size) {
      std::swap(held_, kept());
    }
    release_buffer(held_);
  }

  kept_scratch(const kept_scratch&) = delete;
  kept_scratch& operator=(const kept_scratch&) = delete;

  template <class T>
  [[nodiscard]] T* data() const noexcept {
    return static_cast<T*>(held_.memory);
  }

 private:
  static_assert(buffer_alignment >= std::align_val_t{cache_line});

  static program_state::buffer& kept() noexcept { return program_state::thread_buffer; }

  program_state::buffer held_{};
};

}  // namespace samebits::SAMEBITS_DETAIL
