#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <sstream>
#include <type_traits>
#include <vector>

#include <samebits/core/strict.hpp>

#include "reference/tree.hpp"
#include "support/data.hpp"

namespace core_strict_test {
namespace {

using reference::canonical;
using samebits::strict;
using test::bits_of;

static_assert(sizeof(strict<float>) == 4 && std::is_trivially_copyable_v<strict<double>>);
static_assert(std::is_convertible_v<float, strict<float>> &&
              std::is_convertible_v<int, strict<float>>);
static_assert(!std::is_convertible_v<double, strict<float>> &&
              !std::is_convertible_v<strict<float>, strict<double>> &&
              !std::is_convertible_v<strict<float>, float>);

/// The object's own bytes may hold any NaN.
template <class T>
test::pattern bits_read(strict<T> x) {
  return bits_of(x.value());
}

template <class T>
void check_pair(T x, T y) {
  CAPTURE(bits_of(x));
  CAPTURE(bits_of(y));
  const strict a{x};
  const strict b{y};
  CHECK(bits_read(a + b) == bits_of(canonical(x + y)));
  CHECK(bits_read(a - b) == bits_of(canonical(x - y)));
  CHECK(bits_read(a * b) == bits_of(canonical(x * y)));
  CHECK(bits_read(a / b) == bits_of(canonical(x / y)));
  CHECK(bits_read(-a) == bits_of(canonical(-x)));
  CHECK(bits_of(+a) == bits_of(x));
  CHECK(bits_read(abs(a)) == bits_of(canonical(std::fabs(x))));
  CHECK(bits_read(sqrt(a)) == bits_of(canonical(std::sqrt(x))));
  CHECK(isnan(a) == std::isnan(x));
  CHECK(isfinite(a) == std::isfinite(x));
  CHECK((a == b) == (x == y));
  CHECK((a != b) == (x != y));
  CHECK((a < b) == (x < y));
  CHECK((a <= b) == (x <= y));
  CHECK((a > b) == (x > y));
  CHECK((a >= b) == (x >= y));

  strict c = a;
  (((c += b) *= b) -= a) /= b;
  CHECK(bits_read(c) == bits_read(((a + b) * b - a) / b));
}

template <class A, class B>
concept has_fmin = requires(A a, B b) { samebits::fmin(a, b); };

// Precisions do not mix unasked, and a struct of strict values is plain data.
static_assert(!has_fmin<strict<float>, double> && !has_fmin<strict<float>, strict<double>> &&
              !has_fmin<int, int> && has_fmin<int, strict<float>>);
static_assert(std::is_trivial_v<std::array<strict<double>, 3>>);

template <class To, class T>
void check_saturation() {
  using limits = std::numeric_limits<To>;
  const auto to_integer = [](T x) { return static_cast<To>(strict{x}); };
  const T limit = std::ldexp(T{1}, limits::digits);
  const T below = std::nextafter(limit, T{0});
  CHECK(to_integer(T{2.75}) == 2);
  CHECK(to_integer(T{-0.75}) == 0);
  CHECK(to_integer(T{-2.75}) == static_cast<To>(limits::is_signed ? -2 : 0));
  CHECK(to_integer(below) == static_cast<To>(below));
  CHECK(to_integer(limit) == limits::max());
  CHECK(to_integer(-limit) == limits::min());
  CHECK(to_integer(std::numeric_limits<T>::infinity()) == limits::max());
  CHECK(to_integer(-std::numeric_limits<T>::infinity()) == limits::min());
  CHECK(to_integer(std::numeric_limits<T>::quiet_NaN()) == 0);
}

}  // namespace

TEST_CASE_TEMPLATE("each operator is one IEEE 754 operation", T, float, double) {
  for (const T x : test::edge_values<T>()) {
    for (const T y : test::edge_values<T>()) check_pair(x, y);
  }
  for (const auto& x :
       {test::order_sensitive<T>(500), test::tiny<T>(500), test::full_range<T>(500)}) {
    for (std::size_t i = 1; i < x.size(); ++i) check_pair(x[i - 1], x[i]);
  }
}

TEST_CASE("a formula is neither fused nor simplified") {
  const strict x{1 + 0x1p-12F};
  CHECK((x * x - 1).value() == 0x1p-11F);  // fused, it would have 2^-24 more
  CHECK(((strict{1.0} + 0x1p60) - 0x1p60).value() == 0);
}

TEST_CASE("conversions round once, to nearest even") {
  CHECK(strict<float>{1 + 0x1p-24}.value() == 1);
  CHECK(strict<float>{1 + 0x3p-24}.value() == 1 + 0x1p-22F);
  CHECK(bits_of(strict<float>{0x1p-149}) == 1);
  CHECK(bits_of(strict<float>{1e39}) == test::special<float>::infinity);
  CHECK(strict<float>{(1ULL << 63) + (1ULL << 39) + 1}.value() == 0x1p63F + 0x1p40F);
  const strict odd{test::from_bits<float>(test::special<float>::odd_nan)};
  CHECK(bits_of(odd) == test::special<float>::odd_nan);
  CHECK(bits_of(static_cast<double>(odd)) == test::special<double>::nan);
}

TEST_CASE_TEMPLATE("conversions to integers truncate and saturate", T, float, double) {
  check_saturation<std::int8_t, T>();
  check_saturation<std::uint16_t, T>();
  check_saturation<std::int32_t, T>();
  check_saturation<std::uint32_t, T>();
  check_saturation<std::int64_t, T>();
  check_saturation<std::uint64_t, T>();
}

TEST_CASE("strict has the limits of its type, and prints as it does") {
  using limits = std::numeric_limits<strict<double>>;
  static_assert(limits::is_specialized && limits::digits == 53);
  static_assert(std::is_same_v<decltype(limits::max()), strict<double>>);
  CHECK(bits_of(limits::epsilon()) == bits_of(0x1p-52));
  CHECK(bits_of(limits::min()) == bits_of(0x1p-1022));
  CHECK(bits_of(limits::lowest()) == bits_of(-limits::max()));
  std::ostringstream text;
  text.precision(3);
  text << strict{2.0F} / 3;
  CHECK(text.str() == "0.667");
}

TEST_CASE_TEMPLATE("strict is read from a stream as its type is", T, float, double) {
  std::istringstream text{" 0.1 -2e3 x"};
  strict<T> a = 7;
  strict<T> b = 7;
  text >> a >> b;
  CHECK(bits_of(a) == bits_of(static_cast<T>(0.1)));
  CHECK(b == -2000);
  CHECK_FALSE(static_cast<bool>(text >> a));
}

TEST_CASE("formulas and the exact functions make constants") {
  using real = strict<double>;
  constexpr real gamma = real(5) / 3;
  constexpr real factor = [=] {
    real x = 1;
    return (((x += gamma) *= 2) -= 0.5) /= gamma;
  }();
  static_assert(gamma > 1.5 && -gamma < 0 && gamma != 2 && static_cast<int>(gamma) == 1);
  static_assert(floor(-gamma) == -2 && ceil(gamma) == 2 && round(gamma) == 2 && trunc(gamma) == 1);
  static_assert(fabs(-gamma) == gamma && fmod(real(7), 4) == 3 && ldexp(real(3), 2) == 12);
  static_assert(fmin(gamma, 1) == 1 && fmax(2.0, gamma) == 2 && copysign(3, -gamma) == -3);
  static_assert(signbit(-real(0)) && isinf(std::numeric_limits<real>::infinity()));
  CHECK(bits_of(factor) == bits_of(((1 + 5.0 / 3) * 2 - 0.5) / (5.0 / 3)));
  constexpr strict<float> narrow{gamma};
  CHECK(bits_of(narrow) == bits_of(static_cast<float>(5.0 / 3)));
}

TEST_CASE("code for double finds the same functions, and stays strict") {
  using namespace std;  // as many such codes have it
  const strict x{-2.5};
  static_assert(is_same_v<decltype(fabs(x) + samebits::floor(x)), strict<double>>);
  static_assert(is_same_v<decltype(fmin(0, x)), strict<double>>);
  static_assert(is_same_v<decltype(samebits::fmax(1.0F, 2.0F)), float>);
  CHECK(fmax(x, 0.0) == 0);
  CHECK(max(x, strict{1.0}) == 1);
  CHECK(samebits::abs(x) == 2.5);
  CHECK(samebits::round(-2.5) == -3);
  CHECK(samebits::isfinite(x));
  CHECK_FALSE(samebits::isnan(x));
}

}  // namespace core_strict_test
