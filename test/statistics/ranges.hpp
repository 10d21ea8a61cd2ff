// The statistics of a whole range.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "statistics/rows.hpp"

namespace statistics_test {

template <class Context, class Range, class T>
void check_range(const Context& ctx, const Range& x, const std::array<T, 4>& expected) {
  const std::array<T, 4> actual{sb::mean(ctx, x), sb::variance(ctx, x, 1), sb::norm(ctx, x),
                                sb::logsumexp(ctx, x)};
  CHECK(test::difference(actual, expected) == "");
}

template <class T>
std::array<T, 4> summary_of(const std::vector<T>& x, bool is_exact = false) {
  const reference::statistics<T> of{is_exact};
  return {of.mean(x), of.variance(x, 1), of.norm(x), of.logsumexp(x)};
}

template <class T, class Reduction>
void check_sizes() {
  std::vector<std::size_t> sizes = test::boundary_sizes(1024);
  sizes.insert(sizes.end(), {16'385, 70'001});
  for (const std::size_t n : sizes) {
    CAPTURE(n);
    const std::vector<T> rows = mixed_rows<T>(3, n, n);
    for (const std::size_t i : std::array<std::size_t, 2>{0, 2}) {
      const std::vector<T> x(rows.data() + i * n, rows.data() + (i + 1) * n);
      const std::array<T, 4> expected = summary_of(x, std::same_as<Reduction, sb::exact>);
      const guarded_copy<T> guarded{x};
      test::for_each_isa(
          [&] { check_range(team<Reduction>{0, sb::threads{3}}, guarded.read(), expected); });
    }
  }
}

TEST_CASE("a range has the reference's bits") {
  check_sizes<float, sb::fixed_tree>();
  check_sizes<double, sb::fixed_tree>();
  check_sizes<float, sb::exact>();
}

TEST_CASE("other ranges, the default context and the into forms give the same") {
  const std::vector<float> x = test::order_sensitive<float>(20'001, 3, 3);
  const std::array<float, 4> expected = summary_of(x);
  const std::deque<sb::strict<float>> pieces(x.begin(), x.end());
  CHECK(test::bits_of(sb::variance(pieces, 1)) == test::bits_of(expected[1]));
  CHECK(test::bits_of(sb::variance(x)) ==
        test::bits_of(reference::statistics<float>{}.variance(x)));
  CHECK(test::difference(std::array{sb::mean(x), sb::variance(x, 1), sb::norm(x), sb::logsumexp(x)},
                         expected) == "");

  std::array<float, 4> out{};
  const auto slot = [&](std::size_t i) { return std::span<float>{&out[i], 1}; };
  sb::mean_into(team<>{}, x, slot(0));
  sb::variance_into(team<>{}, x, slot(1), 1);
  sb::norm_into(team<>{}, x, slot(2));
  sb::logsumexp_into(team<>{}, x, slot(3));
  CHECK(test::difference(out, expected) == "");
}

TEST_CASE("under exact the order does not matter, and under fast_atomic the value is right") {
  std::vector<float> x = test::order_sensitive<float>(5000, 4, 3);
  const std::array<float, 4> expected = summary_of(x, true);
  std::sort(x.begin(), x.end());
  check_range(team<sb::exact>{}, std::span<const float>{x}, expected);

  std::vector<float> steps(1 << 17);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = i % 2 == 0 ? 1 : 5;
  CHECK(sb::variance(team<sb::fast_atomic>{0, sb::threads{4}}, steps) == 4);
}

TEST_CASE_TEMPLATE("a norm overflows or underflows only if its value does", T, float, double) {
  using format = sb::detail::float_format<T>;
  for (int exponent = format::min_unit; exponent < format::max_exponent - 2; ++exponent) {
    CAPTURE(exponent);
    const std::vector<T> x{std::ldexp(T{-3}, exponent), 0, std::ldexp(T{4}, exponent)};
    CHECK(test::bits_of(sb::norm(x)) == test::bits_of(std::ldexp(T{5}, exponent)));
  }
  const T most = test::from_bits<T>(test::special<T>::max);
  CHECK(test::bits_of(sb::norm(std::vector<T>{-most})) == test::special<T>::max);
  CHECK(test::bits_of(sb::norm(std::vector<T>{most, most})) == test::special<T>::infinity);
}

TEST_CASE("a large mean does not swamp the variance") {
  const std::vector<float> x{1e6F + 4, 1e6F + 7, 1e6F + 13, 1e6F + 16};
  CHECK(sb::mean(x) == 1e6F + 10);
  CHECK(sb::variance(x) == 22.5F);
  CHECK(sb::variance(x, 1) == 30);
}

TEST_CASE("too few elements give what NumPy and PyTorch give") {
  using s = test::special<float>;
  const std::vector<float> none;
  CHECK(test::bits_of(sb::mean(none)) == s::nan);
  CHECK(test::bits_of(sb::variance(none)) == s::nan);
  CHECK(test::bits_of(sb::norm(none)) == 0);
  CHECK(test::bits_of(sb::logsumexp(none)) == (s::sign | s::infinity));
  CHECK(test::bits_of(sb::variance(std::vector<float>{3}, 1)) == s::nan);
  CHECK(test::bits_of(sb::variance(std::vector<float>{3, 4}, 5)) == s::infinity);
}

}  // namespace statistics_test
