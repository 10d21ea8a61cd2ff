// Scratch memory that the calling thread keeps between calls, so that a loop stops allocating.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include <samebits/simd/simd.hpp>

namespace samebits::detail {

/// At least `bytes` of uninitialised memory, on a cache line, for the object's lifetime. A nested
/// use finds the thread's buffer taken and makes its own, and the larger of the two stays.
class kept_scratch {
 public:
  explicit kept_scratch(std::size_t bytes) {
    if (bytes == 0) return;
    held_ = std::exchange(kept(), {});
    if (held_.size >= bytes) return;
    release(held_);
    held_ = {::operator new(bytes, alignment), bytes};
    thread_local const owner until_the_thread_ends;
  }

  ~kept_scratch() {
    if (held_.size > kept().size) std::swap(held_, kept());
    release(held_);
  }

  kept_scratch(const kept_scratch&) = delete;
  kept_scratch& operator=(const kept_scratch&) = delete;

  template <class T>
  [[nodiscard]] T* data() const noexcept {
    return static_cast<T*>(held_.memory);
  }

 private:
  static constexpr std::align_val_t alignment{cache_line};

  /// It has no destructor, so that calls from other destructors still find it.
  struct buffer {
    void* memory;
    std::size_t size;
  };

  struct owner {
    ~owner() { release(kept()); }
  };

  static buffer& kept() noexcept {
    thread_local buffer between_calls{};
    return between_calls;
  }

  static void release(buffer& spare) noexcept {
    if (spare.memory != nullptr) ::operator delete(spare.memory, alignment);
    spare = {};
  }

  buffer held_{};
};

}  // namespace samebits::detail
