// Arrays at addresses that a test chooses.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace test {

/// Zeroed pages between two that fault when touched. Sanitizers do not see masked vector loads,
/// but these do. Only pages that are written take memory.
class guarded_pages {
 public:
  explicit guarded_pages(std::size_t bytes) : size_((bytes / page_ + 1) * page_) {
    void* mapped = mmap(nullptr, size_ + 2 * page_, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc{};
    first_ = static_cast<std::byte*>(mapped) + page_;
    if (mprotect(first_, size_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc{};
  }
  ~guarded_pages() { munmap(first_ - page_, size_ + 2 * page_); }

  guarded_pages(const guarded_pages&) = delete;
  guarded_pages& operator=(const guarded_pages&) = delete;

  template <class T>
  [[nodiscard]] std::span<T> all() {
    return {reinterpret_cast<T*>(first_), size_ / sizeof(T)};
  }

  /// A copy that starts `shift` elements after the first guard, with all bits set around it.
  template <class T>
  std::span<T> place(const std::vector<T>& values, std::size_t shift) {
    std::fill_n(first_, size_, std::byte{0xff});
    const std::span<T> copy = all<T>().subspan(shift, values.size());
    std::copy(values.begin(), values.end(), copy.begin());
    return copy;
  }

  /// A copy that ends at the second guard.
  template <class T>
  std::span<T> place_last(const std::vector<T>& values) {
    return place(values, all<T>().size() - values.size());
  }

 private:
  std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t size_;
  std::byte* first_ = nullptr;
};

}  // namespace test
