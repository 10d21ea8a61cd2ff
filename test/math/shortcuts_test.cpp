// The quick ways to a result, beside the ways that they replace.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/elementary.hpp>
#include <samebits/detail/ops/elementary/scalar.hpp>

#include "math/functions.hpp"
#include "support/flushing.hpp"

namespace math_shortcuts_test {
namespace {

namespace sb = samebits;
namespace detail = samebits::detail;

template <class F, class T>
std::size_t changed_by_shortcuts() {
  std::vector<T> x = test::from_every_binade<T>(1);
  for (int step = -1000; step < 1000; ++step) x.push_back(static_cast<T>(step) / 7);
  std::size_t changed = 0;
  for (const T value : x) {
    const T slow = detail::scalar::math::apply_slowly<F>(value);
    if (test::bits_of(detail::elementary<F>{}(value)) != test::bits_of(slow)) ++changed;
  }
  return changed;
}

}  // namespace

TEST_CASE_TEMPLATE("a scalar call has the bits that a processor without FMA gets", F,
                   detail::exp_function, detail::expm1_function, detail::log_function,
                   detail::log1p_function, detail::sin_function, detail::cos_function,
                   detail::sinpi_function, detail::cospi_function, detail::tanh_function,
                   detail::sigmoid_function, detail::erf_function, detail::rsqrt_function,
                   detail::exp2_function, detail::log2_function, detail::log10_function,
                   detail::tan_function, detail::asin_function, detail::acos_function,
                   detail::atan_function, detail::sinh_function, detail::cosh_function,
                   detail::asinh_function, detail::acosh_function, detail::atanh_function,
                   detail::erfc_function, detail::cbrt_function) {
  CHECK(changed_by_shortcuts<F, float>() == 0);
  CHECK(changed_by_shortcuts<F, double>() == 0);
}

// Any other positive float is one of these times a power of 4, which changes no digit.
TEST_CASE("rsqrt is correctly rounded for every float from 1 to 4") {
  constexpr std::uint32_t block = 4096;
  std::vector<float> x(block);
  std::vector<float> y(block);
  std::size_t wrong = 0;
  for (std::uint32_t first = 0x3f800000; first < 0x40800000; first += block) {
    for (std::uint32_t i = 0; i < block; ++i) x[i] = test::from_bits<float>(first + i);
    sb::rsqrt(math_test::one_thread{}, x, y);
    for (std::uint32_t i = 0; i < block; ++i) {
      const auto expected = static_cast<float>(1 / std::sqrt(double{x[i]}));
      if (test::bits_of(y[i]) != test::bits_of(expected)) ++wrong;
    }
  }
  CHECK(wrong == 0);
}

}  // namespace math_shortcuts_test
