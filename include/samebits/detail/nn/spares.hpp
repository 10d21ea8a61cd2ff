#pragma once

#include <array>
#include <cstddef>

namespace samebits::SAMEBITS_DETAIL::net {

/// The last few gradients that have served their purpose, which are likely to be in the cache.
template <class T>
class spares {
 public:
  void put(T* memory, std::size_t count) noexcept {
    if (size_ == all_.size()) remove(0);
    all_[size_++] = {memory, count};
  }

  /// The latest one of that size, or null.
  [[nodiscard]] T* take(std::size_t count) noexcept {
    for (std::size_t i = size_; i-- > 0;) {
      if (all_[i].count == count) return remove(i);
    }
    return nullptr;
  }

 private:
  struct spare {
    T* memory;
    std::size_t count;
  };

  T* remove(std::size_t i) noexcept {
    T* const memory = all_[i].memory;
    for (--size_; i < size_; ++i) all_[i] = all_[i + 1];
    return memory;
  }

  std::array<spare, 16> all_{};
  std::size_t size_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
