// A sample as doubles: its checks, its moments and its order. All need the default mode.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include <samebits/algorithm/transform_reduce.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/audit/tails.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/sort/host.hpp>

namespace samebits::audit {

/// A host range of numbers: reals, integers, `strict` values or 16-bit floats.
template <class Range>
concept sample_range = indexed_range<Range> && detail::convertible_number<element_t<Range>> &&
                       !detail::reaches_device_memory<detail::begin_t<Range>>();

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL::stats {

using values = std::span<const double>;

/// The range itself if it is an array of doubles, and otherwise a converted copy.
template <class Range>
auto as_doubles(Range& range) {
  const auto view = read_only(view_of(range));
  if constexpr (std::same_as<decltype(view.begin()), const double*>) {
    return values{view.begin(), view.size()};
  } else {
    std::vector<double> copy(view.size());
    for (std::size_t i = 0; i < copy.size(); ++i) {
      copy[i] = host_cast<double>(static_cast<element_t<Range>>(view[i]));
    }
    return copy;
  }
}

inline void check_finite(const char* call, const char* name, values x) {
  if (x.empty()) fail(call, name, " is empty");
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (is_finite(x[i])) continue;
    fail(call, name, "[", i, "] is ", is_nan(x[i]) ? "NaN" : "infinite",
         "; a test needs finite values");
  }
}

inline void check_sample(const char* call, const char* name, values x) {
  check_finite(call, name, x);
  if (x.size() == 1) fail(call, name, " has one value; a test needs at least two");
  if (std::all_of(x.begin(), x.end(), [&](double value) { return rank(value) == rank(x[0]); })) {
    fail(call, name, " is constant: all ", x.size(), " values are ", x[0],
         ", so it has no spread to judge a difference by");
  }
}

/// The tree sum of x * scale - shift, or of its squares.
inline wide total(values x, wide scale = 1, wide shift = 0, bool squared = false) {
  return samebits::transform_reduce(x, 0.0, plus{}, [=](double value) {
    const double term = pinned::subtract(pinned::multiply(value, scale.value()), shift.value());
    return squared ? pinned::multiply(term, term) : term;
  });
}

struct moments {
  wide count;
  wide mean;
  wide residue;  // what rounding took from the mean, which matters when two means are close
  wide deviation;
};

/// A power of two keeps the squares from overflowing or vanishing.
inline moments moments_of(values x) {
  std::uint64_t largest = 0;
  for (const double value : x) largest = larger(largest, magnitude_bits(value));
  const int exponent = static_cast<int>(largest >> float_format<double>::fraction_bits) - 1023;
  const wide scale = power_of_two<double>(larger(-exponent, -1022));
  const wide n = x.size();
  const wide mean = total(x, scale) / n;
  const wide residue = total(x, scale, mean) / n;
  const wide squares = total(x, scale, mean, true) - n * residue * residue;
  return {n, mean / scale, residue / scale, sqrt(squares / (n - 1)) / scale};
}

/// Mean a less mean b, with Welch's standard error and degrees of freedom.
struct mean_difference {
  wide value;
  wide error;
  wide freedom;

  mean_difference(const char* call, const moments& a, const moments& b)
      : value((a.mean - b.mean) + (a.residue - b.residue)) {
    const wide unit = larger(a.deviation, b.deviation);
    const wide u = (a.deviation / unit) * (a.deviation / unit) / a.count;
    const wide v = (b.deviation / unit) * (b.deviation / unit) / b.count;
    error = unit * sqrt(u + v);
    freedom = (u + v) * (u + v) / (u * u / (a.count - 1) + v * v / (b.count - 1));
    if (!isfinite(value) || !isfinite(error) || error == 0) {
      fail(call, "the difference of the means, or its standard error, is outside the range of a ",
           "double; rescale both samples");
    }
  }
};

/// An ascending copy.
inline std::vector<double> sorted(values x) {
  const executor on;
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, x.size())};
  auto keys = sort_arrays_at<std::uint64_t>(memory.data(), x.size());
  constexpr std::uint64_t sign = float_format<double>::sign;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::uint64_t bits = to_bits(x[i]);
    keys.entries[i] = bits < sign ? bits | sign : ~bits;
  }
  radix_sort(on, keys, x.size(), 0, 64);
  std::vector<double> ascending(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::uint64_t key = keys.entries[i];
    ascending[i] = from_bits<double>(key < sign ? ~key : key ^ sign);
  }
  return ascending;
}

}  // namespace samebits::SAMEBITS_DETAIL::stats
