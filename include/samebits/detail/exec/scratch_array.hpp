#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/pages.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Memory that is not initialised, and only grows. It spares every user's build <memory>.
template <class T>
class scratch_array {
 public:
  scratch_array() = default;
  scratch_array(const scratch_array&) = delete;
  scratch_array& operator=(const scratch_array&) = delete;
  ~scratch_array() { delete[] data_; }

  /// The old contents may be lost.
  T* reserve(std::size_t count) {
    if (count > size_) {
      delete[] std::exchange(data_, new T[count]);
      size_ = count;
      prefer_huge_pages(data_, count * sizeof(T));
    }
    return data_;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
