// The mean of integers, rounded once, for either executor.
//
// A line's sum modulo 2^64 is its total if the elements are few or narrow. Otherwise the sum of
// their upper halves tells how often it wrapped.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/slabs.hpp>
#include <samebits/detail/ops/axes/sum.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/elementwise.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// (high * 2^64 + low) / count, rounded once. `high` is below `count`, and that below 2^63.
SAMEBITS_HOST_DEVICE inline double rounded_quotient(std::uint64_t high, std::uint64_t low,
                                                    std::uint64_t count) noexcept {
  if (high == 0 && (low == 0 || (low | count) >> 53 == 0)) {
    return pinned::divide(convert<double>(low), convert<double>(count));
  }
  // Long division, until the quotient has two bits to spare. The lowest stands for any remainder.
  std::uint64_t quotient = 0;
  int exponent = 64;
  for (; quotient >> 55 == 0; --exponent, low <<= 1) {
    high = high << 1 | low >> 63;
    const bool fits = high >= count;
    high -= fits ? count : 0;
    quotient = quotient << 1 | (fits ? 1 : 0);
  }
  return pinned::multiply(convert<double>(quotient | ((high | low) != 0 ? 1 : 0)),
                          power_of_two<double>(exponent));
}

struct integer_mean_writer {
  axis_layout slab;
  const axis_integer* sums;
  const axis_integer* upper_sums;  ///< or null, if the sums have not wrapped

  SAMEBITS_HOST_DEVICE void operator()(std::size_t line) const {
    const auto extension = [](axis_integer word) { return 0 - (word >> 63); };
    axis_integer low = sums[line];
    axis_integer high = extension(low);
    if (upper_sums != nullptr) {
      const std::size_t shift = 4 * slab.x.bytes;
      const axis_integer upper = upper_sums[line];
      high = (slab.x.is_signed ? extension(upper) << shift : 0) + (upper >> (64 - shift)) +
             (low < upper << shift ? 1 : 0);
    }
    const axis_integer sign = high & float_format<double>::sign;
    if (sign != 0) {
      low = 0 - low;
      high = ~high + (low == 0 ? 1 : 0);
    }
    const auto mean =
        from_bits<double>(to_bits(rounded_quotient(high, low, slab.reduced.size())) | sign);
    const std::size_t at = slab.kept.at(line).of[in_out];
    if (slab.out.holds<double>()) {
      slab.out.set(at, mean);
    } else {
      slab.out.set(at, convert<float>(mean));
    }
  }
};

template <class Executor>
void integer_axis_means(const Executor& on, const axis_layout& job) {
  if (job.kept.size() == 0) return;
  const std::size_t length = job.reduced.size();
  const std::size_t bits = 8 * job.x.bytes;
  const bool may_wrap = bits == 64 || length >> (63 - bits) != 0;
  const std::size_t most = std::size_t{1} << (64 - bits / 2);
  if (length > most) {
    fail(on.call(), "a mean of ", bits, "-bit integers takes up to ", most, " elements, not ",
         length);
  }
  const slab_grid slabs = wide_slabs(job);
  const scratch<axis_integer> sums{on, slabs.most_lines() * (may_wrap ? 2 : 1)};
  axis_integer* const upper_sums = may_wrap ? sums.data() + slabs.most_lines() : nullptr;
  for (std::size_t k = 0; k < slabs.size(); ++k) {
    const axis_layout slab = slabs[k];
    fold_axes(on, totals_job<axis_integer>(slab, {}, sums.data()));
    if (may_wrap)
      fold_axes(on, totals_job<axis_integer>(slab, {axis_form::upper_half}, upper_sums));
    run_indices(on, 0, slab.kept.size(), callable_grain,
                integer_mean_writer{slab, sums.data(), upper_sums});
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
