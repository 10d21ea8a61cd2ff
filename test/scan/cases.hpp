// The checks that the host and the device share. `on` is a golden::platform.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/segment_sum.hpp>
#include <samebits/algorithm/synchronize.hpp>

#include "golden/harness.hpp"
#include "reference/exact.hpp"
#include "reference/scan.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace scan_test {

namespace sb = samebits;
using test::difference;

/// One assertion for all types, since doctest's macros are slow to compile in each template.
[[gnu::noinline]] inline void expect_none(const std::string& differences, const std::string& what) {
  CAPTURE(what);
  CHECK(differences == "");
}

struct shape {
  std::size_t rows;
  std::size_t columns;
  std::size_t row_stride = columns;
  std::size_t column_stride = 1;

  [[nodiscard]] std::size_t extent() const {
    return rows * columns == 0 ? 0 : (rows - 1) * row_stride + (columns - 1) * column_stride + 1;
  }

  [[nodiscard, gnu::noinline]] std::string name() const {
    return std::to_string(rows) + " x " + std::to_string(columns) + " with strides " +
           std::to_string(row_stride) + " and " + std::to_string(column_stride);
  }
};

/// Row-major and column-major, each dense, padded and with gaps between all elements.
[[gnu::noinline]] inline std::vector<shape> layouts(std::size_t rows, std::size_t columns) {
  return {{rows, columns},
          {rows, columns, 1, rows},
          {rows, columns, columns + 3, 1},
          {rows, columns, 1, rows + 5},
          {rows, columns, 2 * columns + 1, 2},
          {rows, columns, 3, 3 * rows + 1}};
}

template <class To, class From>
[[gnu::noinline]] std::vector<To> converted(const std::vector<From>& x) {
  std::vector<To> out(x.size());
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these bytes are numbers
  for (std::size_t i = 0; i < x.size(); ++i) out[i] = static_cast<To>(x[i]);
  return out;
}

/// An output whose every element shows if it is left unwritten.
template <class T>
[[gnu::noinline]] std::vector<T> unwritten(std::size_t count) {
  return std::vector<T>(count, static_cast<T>(77.0F));
}

/// The references' sum of a line, as an `Out`. Sums of the 16-bit test data are exact in a double.
template <class Reduction, class Out>
struct reference_sum {
  template <class T>
  Out operator()(const std::vector<T>& line) const {
    const auto terms = converted<sb::arithmetic_t<Out>>(line);
    if constexpr (!std::is_same_v<Reduction, sb::exact>) {
      return static_cast<Out>(reference::tree_sum(terms));
    } else if constexpr (sb::real16<Out>) {
      return Out{reference::exact_sum(converted<double>(terms))};
    } else {
      return reference::exact_sum(terms);
    }
  }
};

template <class T>
[[gnu::noinline]] std::vector<T> values(std::size_t count, std::uint64_t seed = 1) {
  return converted<T>(test::order_sensitive<sb::arithmetic_t<T>>(count, seed));
}

/// Calls `check(on)`. The host tests overload it to go through the instruction sets and schedules.
template <class Platform, class Check>
void everywhere(const Platform& on, const Check& check) {
  check(on);
}

template <class Reduction, class Out, class Places, class T>
void check_rows(const Places& places, const std::vector<T>& x, const shape& s) {
  const auto expected =
      reference::sum_each(reference::rows(x, s.rows, s.columns, s.row_stride, s.column_stride),
                          reference_sum<Reduction, Out>{});
  everywhere(places, [&](const auto& on) {
    const auto stored = on.array(x);
    auto out = on.array(unwritten<Out>(s.rows));
    sb::row_sums(on.template context<sb::philox4x32, Reduction>(),
                 sb::matrix_view{stored.data(), s.rows, s.columns, s.row_stride, s.column_stride},
                 out);
    expect_none(difference(on.read(out), expected), s.name());
  });
}

template <class Reduction, class T, class Out = T, class Places>
void check_layouts(const Places& places, std::size_t rows, std::size_t columns) {
  for (const shape& s : layouts(rows, columns)) {
    check_rows<Reduction, Out>(places, values<T>(s.extent(), rows + columns), s);
  }
}

inline std::vector<int> offsets_of(const std::vector<std::size_t>& lengths, int first = 0) {
  std::vector<int> offsets{first};
  for (const std::size_t n : lengths) offsets.push_back(offsets.back() + static_cast<int>(n));
  return offsets;
}

template <class Reduction, class Out, class Places, class T>
void check_segments(const Places& places, const std::vector<int>& offsets,
                    const std::vector<T>& x) {
  const auto expected =
      reference::sum_each(reference::segments(offsets, x), reference_sum<Reduction, Out>{});
  everywhere(places, [&](const auto& on) {
    auto out = on.array(unwritten<Out>(offsets.size() - 1));
    const auto bounds = on.array(offsets);
    const auto stored = on.array(x);
    sb::segment_sum(on.template context<sb::philox4x32, Reduction>(), bounds, stored, out);
    expect_none(difference(on.read(out), expected), std::to_string(expected.size()) + " segments");
  });
}

/// The offsets of segments of many kinds. The first need not start the range.
inline std::vector<std::vector<int>> segment_mixes() {
  std::vector<std::vector<std::size_t>> mixes{{},
                                              {0},
                                              {0, 0, 0},
                                              {1},
                                              {2048},
                                              {4096, 0, 2047, 2049, 1, 6144},
                                              std::vector<std::size_t>(99, 64)};
  mixes.back()[40] = 50'000;
  mixes.back()[0] = mixes.back()[41] = mixes.back()[98] = 0;
  test::dice roll{7};
  for (const std::size_t bits : {1U, 3U, 5U, 8U, 11U}) {
    mixes.emplace_back(bits < 8 ? 301 : 70);
    for (std::size_t& length : mixes.back()) length = roll.size(bits);
  }
  std::vector<std::vector<int>> offsets(mixes.size());
  for (std::size_t k = 0; k < mixes.size(); ++k) {
    offsets[k] = offsets_of(mixes[k], static_cast<int>(k % 3 == 1 ? 0 : roll.below(3000)));
  }
  return offsets;
}

template <class Reduction, class T, class Out = T, class Places>
void check_segment_mixes(const Places& places) {
  for (const std::vector<int>& offsets : segment_mixes()) {
    const int size = offsets.back() + offsets.front();
    check_segments<Reduction, Out>(places, offsets, values<T>(static_cast<std::size_t>(size)));
  }
}

/// Lines of `length` that lose digits in any fixed precision: ties that a far smaller term decides,
/// cancellation, overflow on the way, subnormals, signed zeros, infinities and NaN.
template <class T>
std::vector<T> hard_lines(std::size_t length) {
  using s = test::special<T>;
  const T max = test::from_bits<T>(s::max);
  const T least = test::from_bits<T>(1);
  const T half_ulp = test::from_bits<T>(s::one - (s::fraction_bits + 1) * s::min_normal);
  const T zero = test::from_bits<T>(s::sign);
  const T infinity = test::from_bits<T>(s::infinity);
  const T far = half_ulp * half_ulp * half_ulp;
  std::vector<std::vector<T>> lines{{1, half_ulp},
                                    {1, half_ulp, least},
                                    {1, half_ulp, -least},
                                    {1, 3 * half_ulp, far, -least, -far},
                                    {1, -half_ulp / 2, -least},
                                    {max, 1, least, -max, -1},
                                    {max, max, -max},
                                    {max, max},
                                    {max, 1, -1, -max},
                                    {},
                                    {0},
                                    {infinity, 1},
                                    {infinity, -infinity},
                                    {-infinity, max, max},
                                    {test::from_bits<T>(s::odd_nan)}};
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    lines.push_back(seed < 2   ? test::tiny<T>(length, seed)
                    : seed < 6 ? test::full_range<T>(length, seed)
                               : test::order_sensitive<T>(length, seed, 40));
    for (std::size_t i = 0; seed % 2 == 1 && i + 1 < length / 2; ++i) {
      lines.back()[length - 1 - i] = -lines.back()[i];
    }
  }
  std::vector<T> x(lines.size() * length, zero);
  for (std::size_t r = 0; r < lines.size(); ++r) {
    for (std::size_t i = 0; i < lines[r].size(); ++i) {
      x[r * length + i * (length / lines[r].size())] = lines[r][i];
    }
  }
  return x;
}

template <class Reduction, class T, class Places>
void check_hard_lines(const Places& places, std::size_t length) {
  const std::vector<T> x = hard_lines<T>(length);
  const std::size_t rows = x.size() / length;
  std::vector<T> transposed(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) transposed[i % length * rows + i / length] = x[i];
  check_rows<Reduction, T>(places, x, {rows, length});
  check_rows<Reduction, T>(places, transposed, {rows, length, 1, rows});
}

/// A row's sum is the same alone and in any batch, whichever way the batch is stored.
template <class Platform>
void check_batches(const Platform& on, std::size_t columns) {
  const std::vector<float> row = values<float>(columns, 9);
  for (const std::size_t rows : {1U, 3U, 255U, 256U, 4096U}) {
    for (const bool by_rows : {true, false}) {
      const shape s = by_rows ? shape{rows, columns} : shape{rows, columns, 1, rows};
      const std::size_t chosen = rows * 2 / 3;
      std::vector<float> x = values<float>(s.extent(), rows);
      for (std::size_t j = 0; j < columns; ++j)
        x[chosen * s.row_stride + j * s.column_stride] = row[j];
      const auto stored = on.array(x);
      auto out = on.template zeros<float>(rows);
      sb::column_sums(on.context(),
                      sb::matrix_view{stored.data(), columns, rows, s.column_stride, s.row_stride},
                      out);
      CHECK(test::bits_of(on.read(out)[chosen]) == test::bits_of(reference::tree_sum(row)));
    }
  }
}

template <class Platform>
void check_bad_offsets(const Platform& on) {
  const auto x = on.array(values<float>(5000));
  const auto message = [&](const std::vector<int>& offsets, std::size_t segments) {
    const auto bounds = on.array(offsets);
    auto out = on.array(unwritten<float>(segments));
    std::string text = test::message_of([&] {
      sb::segment_sum(on.context(), bounds, x, out);
      sb::synchronize(on.context());
    });
    CHECK(difference(on.read(out), unwritten<float>(segments)) == "");
    return text;
  };
  const std::string call = "samebits::segment_sum: ";
  CHECK(message({0, 7, 5, 9}, 3) ==
        call + "offsets[2] is 5, below offsets[1], which is 7; offsets must not decrease");
  CHECK(message({-1, 4}, 1) == call + "offsets[0] is negative: -1");
  CHECK(message({0, 4, -2'000'000'000, 9}, 3) == call + "offsets[2] is negative: -2000000000");
  CHECK(message({0, 5001}, 1) == call + "offsets[1] is 5001, but x has 5000 elements");
  CHECK(message({5001}, 0) == call + "offsets[0] is 5001, but x has 5000 elements");
  CHECK(message({0, 1}, 2) == call + "out has 2 elements, so offsets needs 3 but has 2");
  CHECK(message({}, 0) == call + "out has 0 elements, so offsets needs 1 but has 0");
  std::vector<int> many = offsets_of(std::vector<std::size_t>(4000, 1));
  many[1024] = many[3500] = 2'000'000'000;
  CHECK(message(many, 4000) == call + "offsets[1024] is 2000000000, but x has 5000 elements");
}

/// Inclusive and exclusive, apart and in place.
template <class Places, class T, class Op, class ReferenceOp>
void check_scans(const Places& places, const std::vector<T>& x, T init, const Op& op,
                 const ReferenceOp& reference_op) {
  using value = sb::arithmetic_t<T>;
  const auto terms = converted<value>(x);
  const auto inclusive = converted<T>(reference::inclusive_scan<value>(terms, reference_op));
  const auto exclusive =
      converted<T>(reference::exclusive_scan<value>(terms, static_cast<value>(init), reference_op));
  everywhere(places, [&](const auto& on) {
    for (const bool is_exclusive : {false, true}) {
      auto stored = on.array(x);
      auto apart = on.array(unwritten<T>(x.size()));
      for (auto* out : {&apart, &stored}) {
        if (is_exclusive) {
          sb::exclusive_scan(on.context(), stored, *out, init, op);
        } else {
          sb::inclusive_scan(on.context(), stored, *out, op);
        }
        expect_none(difference(on.read(*out), is_exclusive ? exclusive : inclusive),
                    (is_exclusive ? "exclusive, " : "inclusive, ") + std::to_string(x.size()));
      }
    }
  });
}

/// The last equals the sum, a prefix's scan is the scan's prefix, and the sums never decrease.
template <class Platform>
void check_scan_promises(const Platform& on, std::size_t count) {
  std::vector<float> x = values<float>(count);
  for (float& value : x) value = value < 0 ? -value : value;
  const auto scanned = [&](const std::vector<float>& input) {
    auto stored = on.array(input);
    sb::inclusive_scan(on.context(), stored, stored, sb::plus{});
    return on.read(stored);
  };
  std::vector<float> out = scanned(x);
  CHECK(test::bits_of(out.back()) == test::bits_of(reference::tree_sum(x)));
  CHECK(std::is_sorted(out.begin(), out.end()));
  CHECK(difference(out, reference::inclusive_scan<float>(x, reference::plus{})) == "");
  x.resize(count / 3);
  out.resize(count / 3);
  CHECK(difference(scanned(x), out) == "");
}

/// Neither commutative nor associative, so it shows the whole shape of each tree.
struct blend {
  SAMEBITS_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return (a ^ (a >> 31)) * 0xbf58476d1ce4e5b9 + b;
  }
};

/// Terms that are never stored, for the algorithms that build on the axis sums.
struct made_up {
  SAMEBITS_HOST_DEVICE float operator()(std::size_t line, std::size_t i) const {
    const auto mixed = static_cast<std::int32_t>(blend{}(blend{}(line + 1, i), 0) >> 40);
    return static_cast<float>(mixed - (1 << 23));
  }
};

template <class Op, class Platform, class Formula, class ReferenceOp>
void check_formula(const Platform& on, const shape& s, const Formula& formula,
                   const ReferenceOp& reference_op) {
  std::vector<float> expected(s.rows);
  for (std::size_t r = 0; r < s.rows; ++r) {
    std::vector<float> line(s.columns);
    for (std::size_t i = 0; i < s.columns; ++i) line[i] = made_up{}(r, i);
    expected[r] = reference::tree<float>(line, reference_op);
  }
  const auto ctx = on.context();
  const sb::detail::executor_for<decltype(ctx)> team{ctx.schedule(), "test"};
  auto out = on.array(unwritten<float>(s.rows));
  sb::detail::run_line_folds<sb::fixed_tree, Op>(
      team, sb::detail::formula_terms<float, Formula>{formula},
      sb::detail::even_lines{s.rows, s.columns, s.row_stride, s.column_stride},
      team.view(out, "out"));
  expect_none(difference(on.read(out), expected), s.name());
}

}  // namespace scan_test
