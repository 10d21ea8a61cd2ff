// The values of the elementary functions. exhaustive.cpp is the long form of these checks.
#include "math/functions.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/core/strict.hpp>
#include <samebits/math/functions.hpp>

#include "math/arguments.hpp"
#include "reference/arctangent.hpp"
#include "reference/math.hpp"
#include "support/bits.hpp"
#include "support/isas.hpp"

#if defined(SAMEBITS_HAVE_MPFR)
#include "math/oracle.hpp"
#endif

namespace math_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::difference;

template <class T, class F>
std::vector<T> each_of(const std::vector<T>& x, const F& f) {
  std::vector<T> results;
  results.reserve(x.size());
  for (const T value : x) results.push_back(f(value));
  return results;
}

#if defined(SAMEBITS_HAVE_MPFR)

TEST_CASE("float results are MPFR's, on the arguments of the golden cases") {
  const std::vector<float> x = golden_arguments<float>(true);
  for (const function<float>& f : functions<float>) {
    INFO(std::string{f.name});
    const auto truth = [&](float value) { return true_value{f.name, value}.rounded<float>(); };
    CHECK(difference(each_of(x, f.one), each_of(x, truth)) == "");
  }
}

TEST_CASE("double results are near MPFR's, and exact where a double can be") {
  for (const function<double>& f : functions<double>) {
    for (const double x : golden_arguments<double>(true)) {
      INFO(std::string{f.name}, " of ", bits_of(x));
      const true_value truth{f.name, x};
      const double y = f.one(x);
      if (truth.is_exact()) {
        REQUIRE(bits_of(y) == bits_of(truth.rounded<double>()));
      } else {
        REQUIRE(std::signbit(y) == std::signbit(truth.rounded<double>()));
        REQUIRE(truth.ulps_from(y) < 0.8);
      }
    }
  }
}

TEST_CASE("sin, cos and tan are accurate where their reduction cancels most, at every exponent") {
  double least = 1;
  for (int exponent = -52; exponent <= 971; ++exponent) {
    const double x = nearest_to_quarter_turn(exponent);
    INFO(bits_of(x));
    CHECK(true_value{"sin", x}.ulps_from(sb::sin(x)) < 0.51);
    CHECK(true_value{"cos", x}.ulps_from(sb::cos(x)) < 0.51);
    CHECK(true_value{"tan", x}.ulps_from(sb::tan(x)) < 0.51);
    least = std::min({least, std::fabs(sb::sin(x)), std::fabs(sb::cos(x))});
  }
  CHECK(least < 0x1p-60);
}

#else

TEST_CASE("results are MPFR's, which needs version 4.2" * doctest::skip()) {}

#endif

TEST_CASE("double results have the bits of the written definition") {
#define SAMEBITS_REFERENCE(name) reference::math::name,
  const std::array definitions{SAMEBITS_EACH_FUNCTION(SAMEBITS_REFERENCE)};
  const std::vector<double> x = wider_arguments<double>(50'000, 2);
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    INFO(std::string{functions<double>[i].name});
    const auto defined = [&](double value) { return reference::math::call(definitions[i], value); };
    CHECK(difference(each_of(x, functions<double>[i].one), each_of(x, defined)) == "");
  }
}

TEST_CASE_TEMPLATE("every instruction set has the scalar call's bits", T, float, double) {
  // In the sorted copy, whole vectors stay clear of the rare arguments and take the fast branches.
  std::vector<T> x = wider_arguments<T>(20'000, 3);
  std::vector<T> sorted = x;
  std::sort(sorted.begin(), sorted.end(),
            [](T a, T b) { return bits_of(a).bits < bits_of(b).bits; });
  x.insert(x.end(), sorted.begin(), sorted.end());
  for (const function<T>& f : functions<T>) {
    INFO(std::string{f.name});
    const std::vector<T> expected = each_of(x, f.one);
    test::for_each_isa([&] {
      std::vector<T> out(x.size());
      f.many(x, out);
      CHECK(difference(out, expected) == "");
      out = x;
      f.many(out, out);
      CHECK(difference(out, expected) == "");
    });
  }
}

TEST_CASE("a float that is near a tie is found in every lane, among easy neighbours") {
  constexpr std::size_t width = 33;
  std::vector<float> x;
  std::vector<std::uint32_t> hard = hardest(float{});
  for (const auto bits : more_hardest(float{})) hard.push_back(bits);
  for (const auto bits : hard) {
    for (std::size_t lane = 0; lane < 32; ++lane) {
      x.push_back(test::from_bits<float>(bits));
      x.insert(x.end(), width - 1, 0.75F);
    }
  }
  for (const function<float>& f : functions<float>) {
    INFO(std::string{f.name});
    const std::vector<float> expected = each_of(x, f.one);
    test::for_each_isa([&] {
      std::vector<float> out = x;
      f.many(out, out);
      CHECK(difference(out, expected) == "");
    });
  }
}

TEST_CASE_TEMPLATE("every length and offset is written, and nothing beyond", T, float, double) {
  const std::vector<T> x = arguments<T>(0, 0);
  for (const function<T>& f : functions<T>) {
    INFO(std::string{f.name});
    const std::vector<T> all = each_of(x, f.one);
    test::for_each_isa([&] {
      for (std::size_t n = 0; n < 70; ++n) {
        const std::size_t first = n % 5;
        std::vector<T> out(80, T{7});
        std::vector<T> expected = out;
        for (std::size_t i = first; i < first + n; ++i) expected[i] = all[i];
        f.many(std::span{x}.subspan(first, n), std::span{out}.subspan(first, n));
        REQUIRE(difference(out, expected) == "");
      }
    });
  }
}

TEST_CASE_TEMPLATE("the edges are those of IEEE 754, and leave errno alone", T, float, double) {
  constexpr T inf = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T zero = 0;
  const std::vector<T> x{zero, -zero, inf, -inf, test::from_bits<T>(test::special<T>::odd_nan)};
  constexpr T right = std::numbers::pi_v<T> / 2;
  const std::vector<std::vector<T>> expected{{1, 1, inf, zero, nan},             // exp
                                             {1, 1, inf, zero, nan},             // exp2
                                             {zero, -zero, inf, -1, nan},        // expm1
                                             {-inf, -inf, inf, nan, nan},        // log
                                             {-inf, -inf, inf, nan, nan},        // log2
                                             {-inf, -inf, inf, nan, nan},        // log10
                                             {zero, -zero, inf, nan, nan},       // log1p
                                             {zero, -zero, nan, nan, nan},       // sin
                                             {1, 1, nan, nan, nan},              // cos
                                             {zero, -zero, nan, nan, nan},       // tan
                                             {zero, -zero, nan, nan, nan},       // sinpi
                                             {1, 1, nan, nan, nan},              // cospi
                                             {zero, -zero, nan, nan, nan},       // asin
                                             {right, right, nan, nan, nan},      // acos
                                             {zero, -zero, right, -right, nan},  // atan
                                             {zero, -zero, inf, -inf, nan},      // sinh
                                             {1, 1, inf, inf, nan},              // cosh
                                             {zero, -zero, 1, -1, nan},          // tanh
                                             {zero, -zero, inf, -inf, nan},      // asinh
                                             {nan, nan, inf, nan, nan},          // acosh
                                             {zero, -zero, nan, nan, nan},       // atanh
                                             {0.5, 0.5, 1, zero, nan},           // sigmoid
                                             {zero, -zero, 1, -1, nan},          // erf
                                             {1, 1, zero, 2, nan},               // erfc
                                             {zero, -zero, inf, nan, nan},       // sqrt
                                             {inf, -inf, zero, nan, nan},        // rsqrt
                                             {zero, -zero, inf, -inf, nan}};     // cbrt
  REQUIRE(expected.size() == functions<T>.size());
  errno = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO(std::string{functions<T>[i].name});
    CHECK(difference(each_of(x, functions<T>[i].one), expected[i]) == "");
  }
  const std::vector<T> others{sb::log(T{1}),    sb::log1p(T{-1}),  sb::sinpi(T{3}),
                              sb::sinpi(T{-3}), sb::cospi(T{1.5}), sb::cospi(T{-0.5})};
  CHECK(difference(others, std::vector<T>{zero, -inf, zero, -zero, zero, zero}) == "");
  const std::vector<T> at_one{sb::log2(T{1}),  sb::log10(T{1}), sb::acos(T{1}),
                              sb::acosh(T{1}), sb::asin(T{1}),  sb::atanh(T{1})};
  CHECK(difference(at_one, std::vector<T>{zero, zero, zero, zero, right, inf}) == "");
  const std::vector<T> at_minus_one{sb::log2(T{-1}), sb::acos(T{-1}), sb::acosh(T{-1}),
                                    sb::atanh(T{-1})};
  CHECK(difference(at_minus_one, std::vector<T>{nan, 2 * right, nan, -inf}) == "");
  CHECK(errno == 0);
}

TEST_CASE_TEMPLATE("powers of 2 and 10 are exact", T, float, double) {
  using limits = std::numeric_limits<T>;
  for (int n = limits::min_exponent - limits::digits; n < limits::max_exponent; ++n) {
    CAPTURE(n);
    const T power = std::ldexp(T{1}, n);
    REQUIRE(bits_of(sb::exp2(static_cast<T>(n))) == bits_of(power));
    REQUIRE(bits_of(sb::log2(power)) == bits_of(static_cast<T>(n)));
  }
  for (int n = limits::min_exponent10; n <= limits::max_exponent10; ++n) {
    CAPTURE(n);
    const auto power = static_cast<T>(std::strtod(("1e" + std::to_string(n)).c_str(), nullptr));
    REQUIRE(bits_of(sb::log10(power)) == bits_of(static_cast<T>(n)));
  }
}

TEST_CASE_TEMPLATE("cbrt is exact for cubes, and scales by powers of 8", T, float, double) {
  using limits = std::numeric_limits<T>;
  for (std::int64_t n = 1; n * n * n <= std::int64_t{1} << limits::digits; ++n) {
    REQUIRE(bits_of(sb::cbrt(static_cast<T>(-n * n * n))) == bits_of(static_cast<T>(-n)));
  }
  test::dice random{9};
  for (const T x : arguments<T>(20'000, 9)) {
    const int q = static_cast<int>(random.below(limits::max_exponent)) - limits::max_exponent / 2;
    const T scaled = std::ldexp(x, 3 * q);
    if (std::ldexp(scaled, -3 * q) != x) continue;
    INFO(bits_of(x), " times 8^", q);
    REQUIRE(bits_of(sb::cbrt(scaled)) == bits_of(std::ldexp(sb::cbrt(x), q)));
  }
}

TEST_CASE_TEMPLATE("strict values stay strict, also in unqualified calls", T, float, double) {
  const T plain{0.375};
  const sb::strict<T> x = plain;
#define SAMEBITS_CHECK_STRICT(name)                                \
  static_assert(std::is_same_v<decltype(name(x)), sb::strict<T>>); \
  CHECK(bits_of(name(x)) == bits_of(sb::name(plain)));             \
  CHECK(bits_of(sb::name(x)) == bits_of(sb::name(plain)));
  SAMEBITS_EACH_FUNCTION(SAMEBITS_CHECK_STRICT)
  CHECK(bits_of(fma(x, x, x)) == bits_of(T{0.515625}));
}

TEST_CASE_TEMPLATE("fma rounds once, with or without the instruction", T, float, double) {
  const std::vector<T> a = arguments<T>(60'000, 4);
  const std::vector<T> edges = test::edge_values<T>();
  const auto check = [](T x, T y, T z) {
    INFO(bits_of(x), " * ", bits_of(y), " + ", bits_of(z));
    const T expected = sb::detail::canonical(std::fma(x, y, z));
    REQUIRE(bits_of(sb::fma(x, y, z)) == bits_of(expected));
    REQUIRE(bits_of(sb::detail::canonical(sb::detail::emulated_fma(x, y, z))) == bits_of(expected));
  };
  for (const T x : edges) {
    for (const T y : edges) {
      for (const T z : edges) check(x, y, z);
    }
  }
  test::dice random{5};
  const auto shortened = [&](T value) {  // short significands make ties
    const std::size_t dropped = random.below(std::numeric_limits<T>::digits);
    return test::from_bits<T>(bits_of(value).bits >> dropped << dropped);
  };
  for (const T value : a) {
    const T x = shortened(value);
    const T y = shortened(a[random.below(a.size())]);
    check(x, y, a[random.below(a.size())]);
    check(x, y, test::from_bits<T>(bits_of(-x * y).bits + random.below(5) - 2));
    check(x, y, shortened(std::ldexp(value * -y, static_cast<int>(random.below(260)) - 130)));
  }
}

}  // namespace
}  // namespace math_test
