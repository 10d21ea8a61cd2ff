// What the library asks of the processor, beyond arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

#if defined(__x86_64__)

SAMEBITS_INLINE bool is_amd() noexcept { return static_cast<bool>(__builtin_cpu_is("amd")); }
SAMEBITS_INLINE bool is_intel() noexcept { return static_cast<bool>(__builtin_cpu_is("intel")); }

/// The conversions of `half`. Older Clangs have no name for them in __builtin_cpu_supports.
inline bool processor_has_f16c() noexcept {
  std::uint32_t leaf = 1;
  std::uint32_t features = 0;
  asm volatile("cpuid" : "+a"(leaf), "+c"(features) : : "rbx", "rdx");
  return (features >> 29 & 1) != 0;
}

/// This and the next ask for all that a set's kernels may use: their target options, what those
/// imply, and their inline assembly. A virtual machine can hide any one feature.
inline bool has_avx2() noexcept {
  __builtin_cpu_init();  // the call may come from a static constructor
  return __builtin_cpu_supports("avx") && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("fma") && __builtin_cpu_supports("popcnt") && processor_has_f16c();
}

inline bool has_avx512() noexcept {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

#else

SAMEBITS_INLINE bool is_amd() noexcept { return false; }
SAMEBITS_INLINE bool is_intel() noexcept { return false; }
inline bool has_avx2() noexcept { return false; }
inline bool has_avx512() noexcept { return false; }

#endif

/// For a turn of a loop that waits for another thread.
SAMEBITS_INLINE void pause_processor() noexcept {
#if defined(__x86_64__)
  asm volatile("pause");
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// `page_bytes` is the largest size of a page that systems commonly choose.
#if defined(__aarch64__)
inline constexpr bool has_neon = true;
inline constexpr std::size_t page_bytes = 65536;
#else
inline constexpr bool has_neon = false;
inline constexpr std::size_t page_bytes = 4096;
#endif

}  // namespace samebits::SAMEBITS_DETAIL
