// What the flags of the including file let its compiler make of a loop outside the kernels.
#pragma once

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Whether such a loop can have vectors of four doubles or more.
#if defined(__AVX__)
inline constexpr bool has_wide_user_loops = true;
#else
inline constexpr bool has_wide_user_loops = false;
#endif

}  // namespace samebits::SAMEBITS_DETAIL
