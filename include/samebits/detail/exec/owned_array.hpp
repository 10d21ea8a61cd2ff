#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Memory that outlives a call. It may be the device's, which host code so owns without CUDA's
/// headers.
template <class T>
class owned_array {
 public:
  using releaser = void (*)(void* memory) noexcept;

  owned_array() = default;
  owned_array(void* memory, std::size_t count, releaser release) noexcept
      : memory_(memory), size_(count), release_(release) {}
  owned_array(owned_array&& other) noexcept { swap(other); }
  owned_array& operator=(owned_array&& other) noexcept {
    owned_array{std::move(other)}.swap(*this);
    return *this;
  }
  ~owned_array() {
    if (memory_ != nullptr) release_(memory_);
  }

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(memory_); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  void swap(owned_array& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(release_, other.release_);
  }

  void* memory_ = nullptr;
  std::size_t size_ = 0;
  releaser release_ = nullptr;
};

}  // namespace samebits::SAMEBITS_DETAIL
