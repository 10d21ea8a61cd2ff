// Vectors for loops outside the kernels, where only the including file's instruction set is at
// hand.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/pinned.hpp>

// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal
namespace samebits::SAMEBITS_DETAIL {

/// Whether the compiler can give such a loop vectors of four doubles or more.
#if defined(__AVX__)
inline constexpr bool has_wide_user_loops = true;
#else
inline constexpr bool has_wide_user_loops = false;
#endif

/// 16 bytes, which every processor adds at once.
template <real T>
struct small_vector {
  static constexpr std::size_t size = 16 / sizeof(T);

  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef T type __attribute__((vector_size(16)));

  /// `pinned::add` in each lane.
  SAMEBITS_INLINE static type add(type a, type b) noexcept {
#if defined(__x86_64__) && defined(__AVX__)
#define SAMEBITS_ADD(x86, arm) "vadd" x86 " {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b)
#elif defined(__x86_64__)
#define SAMEBITS_ADD(x86, arm) "add" x86 " {%1, %0|%0, %1}" : "+x"(a) : "x"(b)
#elif defined(__aarch64__)
#define SAMEBITS_ADD(x86, arm) "fadd %0." arm ", %1." arm ", %2." arm : "=w"(a) : "w"(a), "w"(b)
#endif
#if defined(SAMEBITS_ADD) && !defined(__CUDA_ARCH__)
    if constexpr (sizeof(T) == 4) {
      asm volatile(SAMEBITS_ADD("ps", "4s"));
    } else {
      asm volatile(SAMEBITS_ADD("pd", "2d"));
    }
#else
    for (std::size_t i = 0; i < size; ++i) a[i] = pinned::add<T>(a[i], b[i]);
#endif
#undef SAMEBITS_ADD
    return a;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
// NOLINTEND(bugprone-branch-clone)
