// What the library asks of the processor, beyond arithmetic.
#pragma once

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

#if defined(__x86_64__)
SAMEBITS_INLINE bool is_amd() noexcept { return __builtin_cpu_is("amd") != 0; }
SAMEBITS_INLINE bool is_intel() noexcept { return __builtin_cpu_is("intel") != 0; }
#else
SAMEBITS_INLINE bool is_amd() noexcept { return false; }
SAMEBITS_INLINE bool is_intel() noexcept { return false; }
#endif

}  // namespace samebits::SAMEBITS_DETAIL
