// pow, hypot and atan2. bivariate_long.cpp is the long form of these checks.
#include <doctest/doctest.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/bivariate.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "math/bivariate_functions.hpp"
#include "math/bivariate_pairs.hpp"
#include "reference/bivariate.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/flushing.hpp"
#include "support/isas.hpp"

#if defined(SAMEBITS_HAVE_MPFR)
#include "math/bivariate_oracle.hpp"
#endif

namespace bivariate_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::difference;

#if defined(SAMEBITS_HAVE_MPFR)

TEST_CASE("float powers, lengths and angles are MPFR's, with exact ties and the hardest pairs") {
  const pairs<float> all = arguments<float>(10'000, 1);  // the golden ones come first
  for (const function<float>& f : functions<float>) {
    INFO(std::string{f.name});
    std::size_t ties = 0;
    const std::vector<float> expected = all.map([&](float a, float b) {
      const true_value truth{f.name, a, b};
      const auto result = truth.rounded<float>();
      if (std::isfinite(result) && truth.distance_from_tie() < 0x1p-120) ++ties;
      return result;
    });
    CHECK(difference(all.map(f.one), expected) == "");
    CHECK(ties > 20);
  }
}

// (b^q)^(n/q) is a tie if the odd b^n has 25 bits, or is a multiple of 2^-150.
TEST_CASE("float powers that are ties go to even, for each exponent that has any") {
  std::size_t ties = 0;
  const auto check = [&](double x, double y) {
    const true_value truth{"pow", x, y};
    if (x != static_cast<float>(x) || truth.distance_from_tie() != 0) return;
    ++ties;
    INFO(x, " ^ ", y);
    REQUIRE(bits_of(sb::pow(static_cast<float>(x), static_cast<float>(y))) ==
            bits_of(truth.rounded<float>()));
  };
  for (int n = 2; n <= 15; ++n) {
    for (int b = 1; std::pow(b, n) < 0x1p25; b += n == 2 ? 62 : 2) {
      for (const double q : {1, 2, 4, 8}) {
        check(std::pow(b, q), n / q);
        check(-std::pow(std::ldexp(b, -150 / n), q), n / q);
        check(std::pow(std::ldexp(b, -150 / n), q), n / q);
      }
    }
  }
  for (const int k : {-128, -75, -1, 1, 3, 64}) check(std::ldexp(1.0, k), -150.0 / k);
  CHECK(ties > 400);
}

TEST_CASE("double powers, lengths and angles are near MPFR's, and exact where a double can be") {
  const pairs<double> all = golden_arguments<double>();
  for (const function<double>& f : functions<double>) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      INFO(std::string{f.name}, " of ", bits_of(all.first[i]), ", ", bits_of(all.second[i]));
      const true_value truth{f.name, all.first[i], all.second[i]};
      const double y = f.one(all.first[i], all.second[i]);
      if (truth.is_exact()) {
        REQUIRE(bits_of(y) == bits_of(truth.rounded<double>()));
      } else {
        REQUIRE(std::signbit(y) == std::signbit(truth.rounded<double>()));
        REQUIRE(truth.ulps_from(y) < (std::isnormal(y) ? 0.6 : 0.8));
      }
    }
  }
}

// Here the logarithm is least precise, and the exponent magnifies its error most.
TEST_CASE("powers keep their error bounds beside 1 + 1/32, up to the ends of the range") {
  namespace math = sb::detail::scalar::math;
  test::dice roll{9};
  for (int trial = 0; trial < 2000 / test::thrift; ++trial) {
    const double x = 1 + 0x1p-5 + (static_cast<double>(roll.below(1UL << 42)) - 0x1p41) * 0x1p-52;
    const double y = (trial % 2 == 0 ? 1 : -1) * (700 + trial * 0.001) / std::log(x);
    REQUIRE(true_value{"pow", x, y}.ulps_from(sb::pow(x, y)) < 0.7);

    const auto a = static_cast<float>(trial % 4 < 2 ? x : 1.37 * x);  // vectors switch at sqrt(2)
    const float b = (trial % 2 == 0 ? 88.0F : -86.0F) / std::log(a);
    const true_value truth{"pow", a, b};
    double one = 0;
    if (sb::detail::scalar::can_run_single()) {
      REQUIRE(math::estimate_one_power(a, b, one));
      REQUIRE(std::fabs(truth.less(one, 0) / one) < sb::detail::estimate_error);
    }
    const double many = math::estimate_power(math::estimate_log2(double{a}), b).value;
    REQUIRE(std::fabs(truth.less(many, 0) / many) < sb::detail::estimate_error);
  }
}

TEST_CASE("the last stage finds the side of the tie for any floats") {
  const pairs<float> all = golden_arguments<float>();
  const auto check = [&](auto tag, const char* name) {
    for (std::size_t i = all.size() - 1600 / test::thrift; i < all.size(); ++i) {
      const double a = all.first[i];
      const double b = all.second[i];
      const true_value truth{name, a, b};
      if (!std::isnormal(truth.rounded<float>()) || !std::isnormal(a * b) || a * a == 1) continue;
      INFO(doctest::String{name}, " of ", a, ", ", b);
      const double excess = truth.less(truth.tie(), 0) / truth.tie();
      REQUIRE(sb::detail::scalar::math::side_of_tie(tag, a, b, std::fabs(truth.tie())) ==
              (excess > 0) - (excess < 0));
    }
  };
  check(sb::detail::pow_function{}, "pow");
  check(sb::detail::hypot_function{}, "hypot");
  check(sb::detail::atan2_function{}, "atan2");
}

TEST_CASE("the last stage's series are within 2^-182") {
  namespace math = sb::detail::scalar::math;
  const auto is_near = [](math::fixed_point sum, precise& value) {
    for (int piece = 0; piece < 5; ++piece) {
      const double part = mpfr_get_d(value, MPFR_RNDN);
      sum.add(math::fixed_point{part}, part > 0);
      mpfr_sub_d(value, value, part, MPFR_RNDN);
    }
    const int sign = sum.sign();
    sum.add(math::fixed_point{0x1p-182}, sign > 0);
    return sum.sign() != sign;
  };
  for (const double v : {0x1.000001p-27, 0x1.ffffffp-1, 0x1.6a09e7p0, 0x1.921fb3p1}) {
    CAPTURE(v);
    math::fixed_point log;
    math::add_half_log(log, -0x1.fffffep20, math::short_real{v});
    precise value{v, 320};
    mpfr_log(value, value, MPFR_RNDN);
    mpfr_mul_d(value, value, -0x1.fffffep19, MPFR_RNDN);
    CHECK(is_near(log, value));
    for (const std::uint32_t phase : {0U, 1U}) {
      math::fixed_point wave;
      math::add_wave(wave, 0x1.fffffep0, math::short_real{v}, phase);
      (phase == 0 ? mpfr_cos : mpfr_sin)(value, precise{v}, MPFR_RNDN);
      mpfr_mul_d(value, value, 0x1.fffffep0, MPFR_RNDN);
      CHECK(is_near(wave, value));
    }
  }
}

#else

TEST_CASE("powers, lengths and angles are MPFR's, which needs version 4.2" * doctest::skip()) {}

#endif

TEST_CASE("double powers, lengths and angles have the bits of the written definition") {
  const pairs<double> all = arguments<double>(100'000 / test::thrift, 2);
  CHECK(difference(all.map(functions<double>[0].one), all.map(reference::math::pow)) == "");
  CHECK(difference(all.map(functions<double>[1].one), all.map(reference::math::hypot)) == "");
  CHECK(difference(all.map(functions<double>[2].one), all.map(reference::math::atan2)) == "");
  CHECK(difference(all.map([](double x, double y) { return sb::hypot(-y, x); }),
                   all.map(reference::math::hypot)) == "");
}

TEST_CASE_TEMPLATE("two arguments have C's special cases, and leave errno alone", T, float,
                   double) {
  constexpr T inf = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T zero = 0;
  constexpr T pi = std::numbers::pi_v<T>;
  const T other = test::from_bits<T>(test::special<T>::signalling_nan);
  const std::array<std::vector<std::array<T, 3>>, 3> cases{{{{other, -zero, 1},
                                                             {1, other, 1},
                                                             {-1, -inf, 1},
                                                             {2, other, nan},
                                                             {other, 2, nan},
                                                             {-2, 0.5, nan},
                                                             {-2, 3, -8},
                                                             {-2, -2, 0.25},
                                                             {-zero, 3, -zero},
                                                             {-zero, -3, -inf},
                                                             {-zero, 0.5, zero},
                                                             {-zero, -1.5, inf},
                                                             {-inf, 3, -inf},
                                                             {-inf, -3, -zero},
                                                             {-inf, 0.5, inf},
                                                             {-0.5, inf, zero},
                                                             {-0.5, -inf, inf},
                                                             {-2, 1025, -inf},
                                                             {-2, -1075, -zero}},
                                                            {{other, -inf, inf},
                                                             {inf, other, inf},
                                                             {other, zero, nan},
                                                             {-zero, -zero, zero},
                                                             {-3, zero, 3}},
                                                            {{-zero, zero, -zero},
                                                             {zero, -zero, pi},
                                                             {-zero, -1, -pi},
                                                             {-1, -zero, -pi / 2},
                                                             {inf, inf, pi / 4},
                                                             {-1, inf, -zero},
                                                             {1, -inf, pi},
                                                             {inf, -1, pi / 2},
                                                             {zero, other, nan}}}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (const std::array<T, 3>& each : cases[i]) {
      INFO(std::string{functions<T>[i].name}, " of ", each[0], ", ", each[1]);
      errno = 0;
      const T result = functions<T>[i].one(each[0], each[1]);
      CHECK(errno == 0);
      CHECK(bits_of(result) == bits_of(each[2]));
    }
  }
}

TEST_CASE_TEMPLATE("every instruction set and mode has the bits of two scalars", T, float, double) {
  pairs<T> all = arguments<T>(20'000 / test::thrift, 3);
  // Whole vectors of one exponent, and of ordinary arguments, take branches of their own.
  const std::vector<T> ordinary = test::order_sensitive<T>(600);
  for (const T y : {T{2}, T{0.5}, T{3}}) {
    for (const std::vector<T>& x : {ordinary, test::edge_values<T>(), test::full_range<T>(200)}) {
      for (const T value : x) all.add(bits_of(value).bits, bits_of(y).bits);
    }
  }
  for (std::size_t i = 1; i < ordinary.size(); ++i)
    all.add(bits_of(std::fabs(ordinary[i])).bits, bits_of(ordinary[i - 1]).bits);
  for (const function<T>& f : functions<T>) {
    INFO(std::string{f.name});
    const std::vector<T> expected = all.map(f.one);
    CHECK(test::changed_by_flushing(
              all.size(), [&](std::size_t i) { return f.one(all.first[i], all.second[i]); }) == 0);
    test::for_each_isa([&] {
      std::vector<T> out = all.first;
      f.many(out, all.second, out);
      CHECK(difference(out, expected) == "");
      const test::in_mode other{test::fp_modes[3]};
      out = all.second;
      f.many(all.first, out, out);
      CHECK(difference(out, expected) == "");
      for (std::size_t n = 0; n < 35; ++n) {
        const std::size_t first = all.size() - 40 + n % 5;
        std::vector<T> padded(n + 2, T{7});
        std::vector<T> wanted = padded;
        for (std::size_t i = 0; i < n; ++i) wanted[1 + i] = expected[first + i];
        f.many(std::span{all.first}.subspan(first, n), std::span{all.second}.subspan(first, n),
               std::span{padded}.subspan(1, n));
        REQUIRE(difference(padded, wanted) == "");
      }
    });
  }
}

TEST_CASE_TEMPLATE("calls as simulations write them stay strict", T, float, double) {
  using std::atan2;
  using std::hypot;
  using std::pow;
  const T plain{2.25};
  const sb::strict<T> x = plain;
  const auto check = [](std::same_as<sb::strict<T>> auto result, T expected) {
    CHECK(bits_of(result) == bits_of(expected));
  };
  check(pow(x, 2), 5.0625);
  check(pow(x, T{1.5}), 3.375);
  check(pow(-x, std::size_t{3}), -11.390625);
  check(pow(T{16}, x), 512);
  check(pow(16, x), 512);
  check(pow(x, x), sb::pow(plain, plain));
  check(hypot(x, 3), 3.75);
  check(atan2(0, -x), std::numbers::pi_v<T>);
  static_assert(std::same_as<decltype(sb::pow(plain, 2)), T>);
  static_assert(std::same_as<decltype(sb::pow(2, plain)), T>);

  // Plain numbers go on reaching <cmath>, whose result is a double here.
  using samebits::pow;
  static_assert(std::same_as<decltype(pow(plain, 2)), double>);
  static_assert(std::same_as<decltype(pow(plain, 2.0)), double>);
  static_assert(std::same_as<decltype(pow(2, 3)), double>);
}

TEST_CASE("an odd exponent that its real cannot hold keeps the sign, or is refused") {
  constexpr int odd = (1 << 24) + 1;
  CHECK(bits_of(sb::pow(-1.0F, odd)) == bits_of(-1.0F));
  CHECK(bits_of(sb::pow(-1.0F, odd + 1)) == bits_of(1.0F));
  CHECK(bits_of(sb::pow(sb::strict{-0.5F}, odd)) == bits_of(-0.0F));
  CHECK(bits_of(sb::pow(-1.0, -(1LL << 53) - 1)) == bits_of(-1.0));
  std::vector<float> x{-1};
  sb::pow(sb::context<>{}, x, odd - 2, x);
  CHECK_THROWS_WITH(
      sb::pow(sb::context<>{}, x, odd, x),
      "samebits::pow: the exponent 16777217 is odd, but in the elements' type it would be even");
  CHECK(x[0] == -1);
}

TEST_CASE("after a using-directive alone, plain numbers reach C's functions") {
  using namespace samebits;
  // NOLINTBEGIN(performance-type-promotion-in-math-fn)
  static_assert(std::same_as<decltype(pow(10.0F, 40)), double>);
  static_assert(std::same_as<decltype(hypot(3.0F, 4.0F)), double>);
  CHECK(pow(10.0F, 40) > 1e39);
  // NOLINTEND(performance-type-promotion-in-math-fn)
}

TEST_CASE("any ranges, and one number for either, give the bits of two scalars") {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled> ctx{0, sb::shuffled{3}};
  const std::size_t n = 70'001 / test::thrift;
  const pairs<float> all{test::order_sensitive<float>(n, 1), test::order_sensitive<float>(n, 2, 2)};
  std::vector<float> out(n);
  sb::pow(ctx, all.first, 3, out);
  CHECK(difference(out, all.map([](float x, float /*y*/) { return sb::pow(x, 3); })) == "");
  sb::pow(ctx, sb::strict{1.5F}, all.second, out);
  CHECK(difference(out, all.map([](float /*x*/, float y) { return sb::pow(1.5F, y); })) == "");

  const std::deque<float> pieces(all.first.begin(), all.first.end());
  std::vector<sb::strict<float>> strict(all.second.begin(), all.second.end());
  sb::atan2(ctx, pieces, strict, strict);
  CHECK(difference(strict, all.map(functions<float>[2].one)) == "");
}

TEST_CASE("wrong sizes and overlaps of either argument are refused before anything is written") {
  std::array<float, 5> values{1, 2, 3, 4, 5};
  const std::span<float> all{values};
  const auto message = [](std::size_t i, std::span<float> a, std::span<float> b,
                          std::span<float> out) {
    return test::message_of([&] { functions<float>[i].many(a, b, out); });
  };
  CHECK(message(0, all, all.first(2), all) == "samebits::pow: y has 2 elements but out has 5");
  CHECK(message(2, all.first(2), all, all) == "samebits::atan2: y has 2 elements but out has 5");
  CHECK(message(1, all.first(4), all.last(4), all.last(4)) ==
        "samebits::hypot: out overlaps x at a distance of 4 bytes; it must be the same elements or "
        "apart");
  CHECK(values == std::array<float, 5>{1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace bivariate_test
