#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The C library maps a block of 32 MiB or more afresh each time, and filling it a small page at a
/// time can cost more than the work does.
inline void prefer_huge_pages([[maybe_unused]] void* block,
                              [[maybe_unused]] std::size_t bytes) noexcept {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (bytes < 16 * huge_page) return;
  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(block)) % huge_page;
  madvise(static_cast<char*>(block) + head, (bytes - head) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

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
