// The pinned operators, alone and in reduce.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include <samebits/algorithm/reduce.hpp>

#include "reference/tree.hpp"
#include "support/data.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace reduction_operators_test {
namespace {

namespace sb = samebits;
using test::bits_of;

/// The product, the minimum and the maximum, each from an init that changes nothing.
template <class T>
void check_operators(std::span<const T> x) {
  using limits = std::numeric_limits<T>;
  const T high = limits::has_infinity ? limits::infinity() : limits::max();
  const T low = limits::has_infinity ? static_cast<T>(-high) : limits::min();
  const T product = reference::tree_reduce(x, T{1}, reference::multiplies{});
  const T least = reference::tree_reduce(x, high, reference::minimum{});
  const T greatest = reference::tree_reduce(x, low, reference::maximum{});
  const std::size_t n = x.size();
  CAPTURE(n);
  test::for_each_isa([&] {
    test::for_each_schedule([&](const auto& ctx) {
      CHECK(bits_of(sb::reduce(ctx, x, T{1}, sb::multiplies{})) == bits_of(product));
      CHECK(bits_of(sb::reduce(ctx, x, high, sb::minimum{})) == bits_of(least));
      CHECK(bits_of(sb::reduce(ctx, x, low, sb::maximum{})) == bits_of(greatest));
    });
  });
}

}  // namespace

TEST_CASE_TEMPLATE("the operators on every pair of special values", T, float, double) {
  for (const T a : test::edge_values<T>()) {
    for (const T b : test::edge_values<T>()) {
      CAPTURE(bits_of(a));
      CAPTURE(bits_of(b));
      CHECK(bits_of(sb::plus{}(a, b)) == bits_of(reference::plus{}(a, b)));
      CHECK(bits_of(sb::multiplies{}(a, b)) == bits_of(reference::multiplies{}(a, b)));
      CHECK(bits_of(sb::minimum{}(a, b)) == bits_of(reference::minimum{}(a, b)));
      CHECK(bits_of(sb::maximum{}(a, b)) == bits_of(reference::maximum{}(a, b)));
      for (const std::size_t place : {0U, 5U, 300U}) {
        std::vector<T> x(301, a);
        x[place] = b;
        check_operators<T>(x);
      }
    }
  }
}

TEST_CASE("the operators order the zeros, and wrap integers") {
  CHECK(bits_of(sb::minimum{}(0.0F, -0.0F)) == 0x80000000);
  CHECK(bits_of(sb::maximum{}(-0.0F, 0.0F)) == 0);
  CHECK(sb::plus{}(INT32_MAX, 1) == INT32_MIN);
  CHECK(sb::multiplies{}(INT64_MIN, std::int64_t{-1}) == INT64_MIN);
  CHECK(sb::multiplies{}(std::uint16_t{65535}, std::uint16_t{65535}) == 1);
}

TEST_CASE_TEMPLATE("reduce with floating-point operators", T, float, double) {
  for (const std::size_t n : test::boundary_sizes(1 << 16)) {
    auto x = test::near_one<T>(n, n);
    check_operators<T>(x);
    for (T& value : x) value = -value;  // padding with 0 would now show in the maximum
    check_operators<T>(x);
    check_operators<T>(test::tiny<T>(n, n));
  }
  test::guarded_pages pages{5000 * sizeof(T)};
  for (std::size_t shift = 0; shift <= 64 / sizeof(T); ++shift) {
    CAPTURE(shift);
    check_operators<T>(pages.place(test::near_one<T>(4500, shift), shift));
  }
}

TEST_CASE_TEMPLATE("reduce with integer operators", T, char8_t, std::int16_t, std::uint32_t,
                   long long) {  // the first and the last have no vector type of their own
  for (const std::size_t n : test::boundary_sizes(1 << 16)) {
    auto x = test::order_sensitive<T>(n, n);
    for (T& value : x) value |= 1;  // or the product would soon be 0
    check_operators<T>(x);
  }
}

TEST_CASE("std::multiplies is the pinned operator") {
  const std::vector<float> x{1, test::from_bits<float>(test::special<float>::odd_nan), 2};
  CHECK(bits_of(sb::reduce(x, 1.0F, std::multiplies<>{})) == test::special<float>::nan);
  // NOLINTNEXTLINE(modernize-use-transparent-functors): the typed one is under test
  CHECK(bits_of(sb::reduce(x, 1.0F, std::multiplies<float>{})) == test::special<float>::nan);
}

}  // namespace reduction_operators_test
