// The vector types, and the way to build a kernel once for each instruction set:
//
//   #define SAMEBITS_KERNEL_FILE <samebits/some/kernel.inl>
//   #include <samebits/detail/simd/each_isa.inl>
//   ... SAMEBITS_DISPATCH(entry(pointer, size));
//
// vector.inl lists what a kernel can use. One that is only for vectors goes through
// each_vector_isa.inl, and its header gives the entry in `namespace scalar`.
//
// A kernel file includes nothing, and has no lambdas: GCC does not give them the region's target.
// Its helpers are SAMEBITS_LANEWISE, and its SAMEBITS_ENTRY functions take only pointers and
// scalars. A vector that reaches a function outside the region is passed with the wrong ABI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/platform/processor.hpp>
#include <samebits/detail/simd/tuning.hpp>
#include <samebits/simd/isa.hpp>

// nvcc's device pass never runs host code, so it is spared the vector kernels.
#if defined(__CUDA_ARCH__) || defined(SAMEBITS_ONE_LANE)
#elif defined(__x86_64__)
#define SAMEBITS_X86_KERNELS
#elif defined(__aarch64__)
#define SAMEBITS_NEON_KERNELS
#endif

#define SAMEBITS_ENTRY __attribute__((noinline))

/// Returns the result of the call, made in the active instruction set's namespace.
#if defined(SAMEBITS_X86_KERNELS) && defined(SAMEBITS_WITHOUT_AVX512)  // for the project's checks
#define SAMEBITS_DISPATCH(...)                             \
  if (active_isa() >= isa::avx2) return avx2::__VA_ARGS__; \
  return scalar::__VA_ARGS__
#elif defined(SAMEBITS_X86_KERNELS)
#define SAMEBITS_DISPATCH(...)                           \
  const isa active = active_isa();                       \
  if (active == isa::avx512) return avx512::__VA_ARGS__; \
  if (active == isa::avx2) return avx2::__VA_ARGS__;     \
  return scalar::__VA_ARGS__
#elif defined(SAMEBITS_NEON_KERNELS)
#define SAMEBITS_DISPATCH(...)                             \
  if (active_isa() == isa::neon) return neon::__VA_ARGS__; \
  return scalar::__VA_ARGS__
#else
#define SAMEBITS_DISPATCH(...)     \
  static_cast<void>(active_isa()); \
  return scalar::__VA_ARGS__
#endif

namespace samebits::SAMEBITS_DETAIL {

/// The address `bytes` past `address`, which may lie beyond the array: only for `prefetch`.
SAMEBITS_INLINE const void* past(const void* address, std::size_t bytes) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the array
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

/// Asks for the cache line `bytes` past `address`.
SAMEBITS_INLINE void prefetch(const void* address, std::size_t bytes) noexcept {
  __builtin_prefetch(past(address, bytes));
}

inline constexpr std::size_t cache_line = 64;

/// The values are those of x86's comparisons.
enum class relation : std::uint8_t { equal, less, at_most, unordered };

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool has_address_sanitizer = true;
#elif defined(__clang__)
inline constexpr bool has_address_sanitizer = __has_feature(address_sanitizer);
#else
inline constexpr bool has_address_sanitizer = false;
#endif

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/simd/vector.inl>
#include <samebits/detail/simd/each_isa.inl>
