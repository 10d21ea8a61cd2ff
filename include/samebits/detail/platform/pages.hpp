// What the system and the sanitizer are told about a block of memory.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/processor.hpp>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#endif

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

/// For fresh memory that is about to be filled: one system call costs less than a fault on each
/// page.
inline void map_pages_now([[maybe_unused]] void* block,
                          [[maybe_unused]] std::size_t bytes) noexcept {
#if defined(MADV_POPULATE_WRITE)
  if (bytes < 32 * page_bytes) return;
  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(block)) % page_bytes;
  madvise(static_cast<char*>(block) + head, bytes - head, MADV_POPULATE_WRITE);
#endif
}

/// Makes the address sanitizer report any access to a block of `size` bytes past the first `used`.
inline void limit_access([[maybe_unused]] std::byte* block, [[maybe_unused]] std::size_t size,
                         [[maybe_unused]] std::size_t used) noexcept {
#if defined(ASAN_POISON_MEMORY_REGION)
  ASAN_UNPOISON_MEMORY_REGION(block, used);
  ASAN_POISON_MEMORY_REGION(block + used, size - used);
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL
