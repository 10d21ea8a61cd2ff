// Accesses that pass data between blocks. They are the instructions of cuda::atomic_ref at device
// scope, whose header adds over a second to the build of every file.
#pragma once

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

__device__ SAMEBITS_INLINE unsigned load_acquire(const unsigned* from) noexcept {
  unsigned value = 0;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

__device__ SAMEBITS_INLINE unsigned long long load_acquire(
    const unsigned long long* from) noexcept {
  unsigned long long value = 0;
  asm volatile("ld.acquire.gpu.b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}

// NOLINTBEGIN(readability-non-const-parameter): the assembly writes there
__device__ SAMEBITS_INLINE void store_release(unsigned* to, unsigned value) noexcept {
  asm volatile("st.release.gpu.b32 [%0], %1;" : : "l"(to), "r"(value) : "memory");
}

/// Adds one, with acquire and release, and returns the value before.
__device__ SAMEBITS_INLINE unsigned count_in(unsigned* counter) noexcept {
  unsigned before = 0;
  asm volatile("atom.add.acq_rel.gpu.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
  return before;
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace samebits::SAMEBITS_DETAIL
