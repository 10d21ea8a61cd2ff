// Scalar calls on a thread that flushes subnormals. core/fast_math.cpp has those of strict<T>.
#include <doctest/doctest.h>

#include <cstddef>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform.hpp>

#include "math/functions.hpp"
#include "support/flushing.hpp"

namespace math_flushing_test {
namespace {

namespace sb = samebits;
using test::changed_by_flushing;

/// The distribution is made in each mode too.
template <class Dist, class... Parameters>
std::size_t changed_draws(Parameters... parameters) {
  return changed_by_flushing(100,
                             [&](std::size_t i) { return Dist{parameters...}(sb::rng<>{7}, i); });
}

}  // namespace

TEST_CASE("flushing changes plain arithmetic, and no scalar function") {
  const volatile float tiny = 1e-40F;
  CHECK(changed_by_flushing(1, [&](std::size_t /*i*/) { return tiny + tiny; }) == 1);
  const test::in_mode flushing{test::fp_modes[1]};
  CHECK(test::bits_of(sb::log(+tiny)) == 0xc2b834f2);
  CHECK(test::bits_of(sb::exp(-100.0F)) == 0x1b);
}

TEST_CASE_TEMPLATE("flushing changes no function of any binade", T, float, double) {
  std::vector<T> x = test::from_every_binade<T>(1);
  for (int step = 0; step < 4400; ++step) x.push_back(static_cast<T>(step) / -4);
  for (int step = 0; step < 900; ++step) x.push_back(static_cast<T>(step) / 32);
  for (const auto& function : math_test::functions<T>) {
    CAPTURE(function.name);
    CHECK(changed_by_flushing(x.size(), [&](std::size_t i) { return function.one(x[i]); }) == 0);
  }
}

TEST_CASE_TEMPLATE("flushing changes no operator, conversion or exact sum", T, float, double) {
  const std::vector<T> x = test::from_every_binade<T>(sizeof(T) == 4 ? 10 : 100);
  const auto changed_pairs = [&](T (*of)(T, T)) {
    const std::size_t n = x.size();
    return changed_by_flushing(n * n, [&](std::size_t i) { return of(x[i / n], x[i % n]); });
  };
  CHECK(changed_pairs([](T a, T b) { return sb::plus{}(a, b); }) == 0);
  CHECK(changed_pairs([](T a, T b) { return sb::multiplies{}(a, b); }) == 0);
  CHECK(changed_pairs([](T a, T b) { return sb::minimum{}(a, b); }) == 0);
  CHECK(changed_pairs([](T a, T b) { return sb::fma(a, b, T{1}); }) == 0);
  CHECK(changed_pairs([](T a, T b) { return sb::fma(a, T{1.5}, b); }) == 0);
  CHECK(changed_by_flushing(x.size(), [&](std::size_t i) {
          sb::exact_accumulator<T> sum;
          sum.add(x[i]);
          sum.add_product(x[i], T{0.5});
          return sum.result();
        }) == 0);
  CHECK(changed_by_flushing(
            x.size(), [&](std::size_t i) { return static_cast<float>(sb::bfloat16{x[i]}); }) == 0);
}

TEST_CASE_TEMPLATE("flushing changes no single draw", T, float, double) {
  const T subnormal = test::from_bits<T>(test::special<T>::min_normal / 3);
  const T least = test::from_bits<T>(test::special<T>::min_normal);
  const T huge = test::from_bits<T>(test::special<T>::max);
  for (const T small : {subnormal, least}) {
    CAPTURE(small);
    CHECK(changed_draws<sb::uniform<T>>(-small, small) == 0);
    CHECK(changed_draws<sb::normal<T>>(0, small) == 0);
    CHECK(changed_draws<sb::normal<T>>(small, 1.5) == 0);  // where the mean breaks ties
    CHECK(changed_draws<sb::truncated_normal<T>>(small, 1.5, -2, 2) == 0);
    CHECK(changed_draws<sb::truncated_normal<T>>(0, 1, -small, small) == 0);
    CHECK(changed_draws<sb::truncated_normal<T>>(0, 1, small, 0.046875) == 0);
    CHECK(changed_draws<sb::gamma<T>>(2, small) == 0);
    CHECK(changed_draws<sb::poisson<>>(small) == 0);
  }
  CHECK(changed_draws<sb::exponential<T>>(huge) == 0);
  CHECK(changed_draws<sb::gamma<T>>(sizeof(T) == 4 ? 0.01 : 0.001, 0x1p100) == 0);
}

}  // namespace math_flushing_test
