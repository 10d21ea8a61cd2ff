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
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>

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

/// An ascending copy, by radix sort if it is long.
inline std::vector<double> sorted(values x) {
  std::vector<double> from(x.begin(), x.end());
  if (x.size() < 2048) {
    std::sort(from.begin(), from.end(), [](double a, double b) { return rank(a) < rank(b); });
    return from;
  }
  constexpr std::size_t width = 11;
  constexpr std::size_t digits = 1 << width;
  constexpr std::size_t passes = divide_up(64, width);
  const auto slot = [](double value, std::size_t pass) {
    const std::uint64_t bits = to_bits(value);
    const std::uint64_t key = bits ^ ((0 - (bits >> 63)) | float_format<double>::sign);
    return pass * digits + (key >> pass * width) % digits;
  };
  std::vector<std::size_t> places(passes * digits);
  for (const double value : x) {
    for (std::size_t pass = 0; pass < passes; ++pass) ++places[slot(value, pass)];
  }
  std::vector<double> to(x.size());
  for (std::size_t pass = 0; pass < passes; ++pass) {
    if (places[slot(x[0], pass)] == x.size()) continue;
    std::size_t before = 0;
    for (std::size_t i = pass * digits; i < (pass + 1) * digits; ++i) {
      before += std::exchange(places[i], before);
    }
    for (const double value : from) to[places[slot(value, pass)]++] = value;
    from.swap(to);
  }
  return from;
}

}  // namespace samebits::SAMEBITS_DETAIL::stats
