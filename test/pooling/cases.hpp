// The cases of pooling that the host and the device share.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/pooling.hpp>

#include "reference/pooling.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/laid_out.hpp"

namespace pooling_test {

namespace sb = samebits;
using reference::pool_axis;
using reference::pool_problem;
using test::axis_order;

inline sb::per_axis<> shape_of(const pool_problem& p, bool is_output) {
  sb::per_axis<> shape{p.batches, p.channels};
  for (const pool_axis& a : p.axes) shape.push_back(std::size_t(is_output ? a.output : a.input));
  return shape;
}

inline std::size_t size_of(const pool_problem& p, bool is_output) {
  std::size_t count = 1;
  for (const std::size_t size : shape_of(p, is_output)) count *= size;
  return count;
}

inline sb::pool_options options_of(const pool_problem& p) {
  sb::pool_options options{.ceil_mode = p.ceil_mode,
                           .count_include_pad = p.count_include_pad,
                           .divisor_override = p.divisor_override};
  for (const pool_axis& a : p.axes) {
    options.size.push_back(std::size_t(a.size));
    options.stride.push_back(std::size_t(a.stride));
    options.padding.push_back(std::size_t(a.padding));
    options.dilation.push_back(std::size_t(a.dilation));
  }
  return options;
}

inline pool_problem random_problem(test::dice& roll, bool is_maximum, std::size_t most) {
  const auto below = [&](long limit) { return long(roll.below(std::size_t(limit))); };
  for (;;) {
    pool_problem p{1 + roll.below(3), 1 + roll.size(7), {}, below(2) == 0, below(2) == 0};
    const bool is_adaptive = below(4) == 0;
    if (!is_adaptive && below(5) == 0) p.divisor_override = below(9) - 3;
    bool fits = true;
    for (long rank = 1 + below(3), i = 0; i < rank; ++i) {
      pool_axis a{1 + below(40 / rank), 1 + long(roll.size(4))};
      if (!is_adaptive) {
        a.size = 1 + long(roll.size(std::size_t(5 - rank)));
        a.stride = below(3) == 0 ? a.size : 1 + below(4);
        a.padding = below(a.size / 2 + 1);
        a.dilation = is_maximum && below(3) == 0 ? 1 + below(4) : 1;
        a.output = reference::pooled_size(a, p.ceil_mode);
      }
      fits = fits && a.output > 0;
      p.axes.push_back(a);
    }
    if (fits && size_of(p, false) <= most && size_of(p, true) <= most) return p;
  }
}

/// One problem with its data, stored as `In` and written as `Out`.
template <class In, class Out = In, class Index = std::int64_t>
struct pool_case {
  using T = std::conditional_t<std::is_same_v<In, double>, double, float>;

  pool_problem p;
  bool is_maximum;
  std::vector<T> x;
  std::vector<T> d;
  reference::pooled<T> expected;

  /// Some seeds give many ties, some special values, and some sums that overflow.
  pool_case(const pool_problem& problem, bool takes_maximum, std::uint64_t seed)
      : p(problem),
        is_maximum(takes_maximum),
        x(test::order_sensitive<T>(size_of(p, false), seed)),
        d(test::order_sensitive<T>(size_of(p, true), seed + 1)) {
    test::dice roll{seed};
    const std::vector<T> edges = test::edge_values<T>();
    for (std::vector<T>* values : {&x, &d}) {
      for (T& value : *values) {
        if (seed % 5 == 1 && values == &x) value = edges[roll.below(4)];
        if (seed % 5 == 2 && roll.below(6) == 0) value = edges[roll.below(edges.size())];
        if (seed % 5 == 3 && roll.below(2) == 0) {
          value = std::copysign(std::numeric_limits<T>::max() / T(1 + roll.below(3)), value);
        }
        value = static_cast<T>(static_cast<In>(value));
      }
    }
    expected = reference::pool(p, is_maximum, x, d);
  }

  template <class Bytes, class Context>
  [[gnu::noinline]] void check(const Context& ctx, axis_order of_x, axis_order of_out) const {
    test::laid_out<In, Bytes> in{shape_of(p, false), of_x, x};
    test::laid_out<In, Bytes> dy{shape_of(p, true), of_out, d};
    test::laid_out<Out, Bytes> out{shape_of(p, true), of_out};
    test::laid_out<Out, Bytes> dx{shape_of(p, false), of_x};
    test::laid_out<Index, Bytes> positions{shape_of(p, true), of_x};
    const sb::pool_options options = options_of(p);
    if (p.axes[0].size == 0 && is_maximum) {
      sb::adaptive_max_pool(ctx, in.view(), out.view(), positions.view());
      sb::adaptive_max_pool_gradient(ctx, positions.view(), dy.view(), dx.view());
    } else if (p.axes[0].size == 0) {
      sb::adaptive_average_pool(ctx, in.view(), out.view());
      sb::adaptive_average_pool_gradient(ctx, dy.view(), dx.view());
    } else if (is_maximum) {
      sb::max_pool(ctx, in.view(), out.view(), positions.view(), options);
      sb::max_pool_gradient(ctx, positions.view(), dy.view(), dx.view(), options);
    } else {
      sb::average_pool(ctx, in.view(), out.view(), options);
      sb::average_pool_gradient(ctx, dy.view(), dx.view(), options);
    }
    CHECK(test::difference(out.read(), test::cast_each<Out>(expected.out)) == "");
    CHECK(test::difference(dx.read(), test::cast_each<Out>(expected.gradient)) == "");
    if (!is_maximum) return;
    CHECK(test::difference(positions.read(), test::cast_each<Index>(expected.positions)) == "");
  }
};

/// Calls `run(a_case, of_x, of_out)` for so many seeds.
template <class Run>
void for_random_cases(std::uint64_t seeds, std::size_t most, const Run& run) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    test::dice roll{seed};
    const bool is_maximum = seed % 2 == 0;
    const pool_problem p = random_problem(roll, is_maximum, most);
    const auto of_x = axis_order(roll.below(roll.below(2) == 0 ? 2 : 4));
    const auto of_out = roll.below(3) == 0 ? axis_order(roll.below(4)) : of_x;
    const std::size_t types = roll.below(4);
    if (types == 0) {
      run(pool_case<double>{p, is_maximum, seed}, of_x, of_out);
    } else if (types == 1) {
      run(pool_case<sb::half, sb::bfloat16, std::int32_t>{p, is_maximum, seed}, of_x, of_out);
    } else {
      run(pool_case<float>{p, is_maximum, seed}, of_x, of_out);
    }
  }
}

/// Empty arrays, one element, a window of nothing but padding, and long windows.
inline std::vector<pool_problem> odd_problems(bool is_maximum) {
  std::vector<pool_problem> all{{0, 3, {{4, 2, 2, 2}}},
                                {2, 0, {{4, 2}}},
                                {1, 9, {{3, 0}, {2, 2}}},
                                {1, 1, {{1, 1, 1}}},
                                {2, 9, {{7, 1}, {7, 1}}},
                                {1, 2, {{33, 1, 33}, {35, 1, 37, 2, 1}}},
                                {1, 2, {{3, 2}, {20, 1}, {31, 1}}},
                                {1, 9, {{1, 9}, {2, 11}}},
                                {2, 3, {{6, 3, 2, 2}, {22, 11, 2, 2}}},
                                {2, 3, {{3, 3, 1}, {16, 8, 2, 2}}}};
  if (is_maximum) all.push_back({1, 9, {{1, 1, 2, 1, 1, 2}, {3, 3, 1}}});
  return all;
}

/// The sums overflow: of short windows, of long ones, and of whole planes.
template <class Bytes, class Context>
void check_huge_averages(const Context& ctx) {
  for (const std::size_t outputs : {64U, 2U, 1U}) {
    constexpr axis_order order = axis_order::row_major;
    test::laid_out<float, Bytes> x{{2, 3, 128}, order, std::vector<float>(768, -0x1.8p127F)};
    test::laid_out<float, Bytes> out{{2, 3, outputs}, order};
    sb::adaptive_average_pool(ctx, x.view(), out.view());
    CHECK(test::difference(out.read(), std::vector<float>(6 * outputs, -0x1.8p127F)) == "");
  }
}

/// Only the last output's position is in its window.
template <class Bytes, class Context>
void check_bad_positions(const Context& ctx) {
  const std::vector<std::int64_t> plane{2,         -1,        16, (std::int64_t{1} << 32) + 6,
                                        INT64_MIN, INT64_MAX, 11, 15};
  std::vector<std::int64_t> all;
  std::vector<float> expected(9 * 16);
  for (std::size_t channel = 0; channel < 9; ++channel) {
    all.insert(all.end(), plane.begin(), plane.end());
    expected[channel * 16 + 15] = 3;
  }
  for (const axis_order order : {axis_order::row_major, axis_order::channels_last}) {
    test::laid_out<std::int64_t, Bytes> positions{{1, 9, 8}, order, all};
    test::laid_out<float, Bytes> dy{{1, 9, 8}, order, std::vector<float>(72, 3)};
    test::laid_out<float, Bytes> dx{{1, 9, 16}, order};
    sb::max_pool_gradient(ctx, positions.view(), dy.view(), dx.view(), {.size = {2}});
    CHECK(test::difference(dx.read(), expected) == "");
  }
  // These lie between the lines of their windows, and below the last.
  constexpr axis_order order = axis_order::row_major;
  test::laid_out<std::int32_t, Bytes> positions{
      {1, 1, 2, 2}, order, std::vector<int>{3, 4, 16, 15}};
  test::laid_out<float, Bytes> dy{{1, 1, 2, 2}, order, std::vector<float>(4, 3)};
  test::laid_out<float, Bytes> dx{{1, 1, 5, 4}, order};
  sb::max_pool_gradient(ctx, positions.view(), dy.view(), dx.view(), {.size = {2}});
  expected.resize(20);
  CHECK(test::difference(dx.read(), expected) == "");
}

}  // namespace pooling_test
