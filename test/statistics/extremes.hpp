// min, max, argmin and argmax.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "statistics/extreme_cases.hpp"
#include "statistics/rows.hpp"
#include "support/fp_modes.hpp"

namespace statistics_test {

template <class T>
void check_on_host(const std::vector<T>& x) {
  check_extremes(team<sb::exact>{0, sb::threads{3}}, std::span<const T>{x}, x);
}

TEST_CASE_TEMPLATE("the extremes are the reference's, and a tie goes to the first", T, float,
                   double, std::int8_t, std::uint16_t, std::int64_t) {
  std::vector<std::size_t> sizes = test::boundary_sizes(512);
  sizes.insert(sizes.end(), {4097, 100'003});
  for (const std::size_t n : sizes) {
    if (n == 0) continue;
    const std::vector<T> x = with_ties<T>(n, n);
    const guarded_copy<T> guarded{x};
    test::for_each_isa(
        [&] { check_extremes(team<sb::exact>{0, sb::threads{3}}, guarded.read(), x); });
  }
  check_on_host(std::vector<T>(200, std::numeric_limits<T>::max()));
  check_on_host(std::vector<T>(200, std::numeric_limits<T>::lowest()));
}

TEST_CASE_TEMPLATE("the extremes of +0, -0 and NaN in each position", T, float, double) {
  test::for_each_isa([] {
    for (const std::size_t n : std::array<std::size_t, 3>{1, 3, 150}) {
      for (std::size_t i = 0; i < n; ++i) with_zeros_and_nans<T>(n, i, check_on_host<T>);
    }
    with_zeros_and_nans<T>(70'000, 40'001, check_on_host<T>);
    for (const T a : test::edge_values<T>()) {
      for (const T b : test::edge_values<T>()) {
        std::vector<T> x(20, a);
        x[17] = b;
        check_on_host(x);
      }
    }
  });
}

TEST_CASE("the extremes of other ranges, in a hostile order, and into an output") {
  const std::vector<float> x = with_ties<float>(5000, 1);
  check_extremes(sb::context<sb::philox4x32, sb::fast_atomic, sb::shuffled>{0, sb::shuffled{1}},
                 std::deque<sb::strict<float>>(x.begin(), x.end()), x);

  const std::vector<float> y{2, -1, 7, 7, -1};
  std::array<float, 1> value{};
  std::array<std::uint8_t, 1> position{};
  sb::min_into(team<>{}, y, value);
  sb::argmin_into(team<>{}, y, position);
  CHECK((value[0] == -1 && position[0] == 1 && sb::min(y) == -1 && sb::argmin(y) == 1));
  sb::max_into(team<>{}, y, value);
  sb::argmax_into(team<>{}, y, position);
  CHECK((value[0] == 7 && position[0] == 2 && sb::max(y) == 7 && sb::argmax(y) == 2));
}

TEST_CASE("the extremes see subnormals when the caller flushes them") {
  const std::vector<float> x = test::with_exponents<float>(100, 1, 0, 0);
  const std::size_t greatest = reference::position_of<reference::maximum>(x);
  const test::in_mode flushing{test::fp_modes[1]};
  CHECK(sb::argmax(x) == greatest);
}

}  // namespace statistics_test
