#pragma once

#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits {

/// Bins of equal width from `low` to `high`, as many as the histogram has elements. In double,
/// edge j is low + j * ((high - low) / bins) with each operation rounded, and the last is `high`.
struct even_bins {
  double low = 0;
  double high = 0;

  template <number Low, number High>
  SAMEBITS_API even_bins(Low lowest, High highest) {
    const fp_scope scope;
    low = detail::convert<double>(lowest);
    high = detail::convert<double>(highest);
    if (!detail::is_finite(detail::pinned::subtract(high, low)) ||
        detail::rank(low) >= detail::rank(high)) {
      detail::fail("even_bins", "low is ", lowest, " and high is ", highest,
                   "; low must be below high, by a finite amount");
    }
  }
};

}  // namespace samebits
