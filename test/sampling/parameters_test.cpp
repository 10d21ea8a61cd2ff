// Constructors and initialisers: what they refuse, and what they compute.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/random/bernoulli.hpp>
#include <samebits/random/categorical.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/initializers.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform_int.hpp>

#include "sampling/draws.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"

namespace sampling_parameters_test {
namespace {

namespace sb = samebits;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

static_assert(std::is_trivially_copyable_v<sb::truncated_normal<double>> &&
              std::is_trivially_copyable_v<sb::poisson<>> &&
              std::is_trivially_copyable_v<sb::categorical<>>);
static_assert(
    std::is_same_v<decltype(sb::normal{0, 0.02}), sb::normal<double>> &&
    std::is_same_v<decltype(sb::normal{0, 1}), sb::normal<float>> &&
    std::is_same_v<decltype(sb::normal{0.0, 1}), sb::normal<double>> &&
    std::is_same_v<decltype(sb::gamma{2.0, 3}), sb::gamma<double>> &&
    std::is_same_v<decltype(sb::gamma{2, 0.5}), sb::gamma<double>> &&
    std::is_same_v<decltype(sb::gamma{2}), sb::gamma<float>> &&
    std::is_same_v<decltype(sb::truncated_normal{0, 1, -2.0, 2}), sb::truncated_normal<double>> &&
    std::is_same_v<decltype(sb::uniform_int{0, 9U}), sb::uniform_int<unsigned>>);

template <class Dist>
double variance_of(const Dist& dist) {
  double sum = 0;
  for (const double x : test::draws(dist, 1'000'000, 1)) sum += x * x;
  return sum / 1e6;
}

}  // namespace

#define CHECK_REFUSES(message, ...) \
  CHECK(test::message_of([&] { return sb::__VA_ARGS__; }) == "samebits::" message)

TEST_CASE("a bad parameter is refused by name") {
  CHECK_REFUSES("uniform_int: the range is empty, since low is above high: low = 2, high = 1",
                uniform_int{2, 1});
  CHECK_REFUSES("uniform_int: high must be from 0 to 255 to fit the result type, but is 256",
                uniform_int<std::uint8_t>{0, 256});
  CHECK_REFUSES(
      "uniform_int: low must be from 0 to 18446744073709551615 to fit the result type, but is -1",
      uniform_int<std::uint64_t>{-1, 1});
  CHECK_REFUSES("bernoulli: p must be from 0 to 1, but is 1.5", bernoulli{1.5});
  CHECK_REFUSES("bernoulli: p must be from 0 to 1, but is -1", bernoulli{-1});
  CHECK_REFUSES("bernoulli: p must be from 0 to 1, but is nan", bernoulli{not_a_number});
  CHECK_REFUSES("normal: mean must be finite, but is inf", normal<float>{1e300, 1});
  CHECK_REFUSES("normal: stddev must not be negative, but is -1", normal{0, -1.0});
  CHECK_REFUSES("normal: stddev must be finite, but is nan", normal{0, not_a_number});
  CHECK_REFUSES("truncated_normal: mean must be finite, but is nan",
                truncated_normal{not_a_number, 1.0, 0, 1});
  CHECK_REFUSES("truncated_normal: stddev must be positive, but is 0",
                truncated_normal{0, 0.0, 0, 1});
  CHECK_REFUSES("truncated_normal: low is NaN", truncated_normal{0, 1.0, not_a_number, 1});
  CHECK_REFUSES("truncated_normal: high is NaN", truncated_normal{0, 1.0, 0, not_a_number});
  CHECK_REFUSES(
      "truncated_normal: the range is empty, since low is not below high: low = inf, high = inf",
      truncated_normal{0, 1.0, infinity, infinity});
  CHECK_REFUSES("exponential: rate must be positive, but is 0", exponential{0.0});
  CHECK_REFUSES("exponential: 1 / rate must be finite, but is inf", exponential{1e-40F});
  CHECK_REFUSES("gamma: shape must be positive, but is -2", gamma{-2.0});
  CHECK_REFUSES("gamma: scale must be finite, but is nan", gamma{2.0, not_a_number});
  CHECK_REFUSES("poisson: mean must not be negative, but is -1", poisson{-1});
  CHECK_REFUSES("poisson: mean must be finite, but is inf", poisson{infinity});
  CHECK_REFUSES(
      "poisson: mean is too large: it is 200, and mean + 12 sqrt(mean) must be at most 255",
      poisson<std::uint8_t>{200});
  CHECK_REFUSES("glorot_uniform: fan_in must be at least 1, but is 0", glorot_uniform(0, 0));
  CHECK_REFUSES("glorot_normal: fan_out must be at least 1, but is -3", glorot_normal(1, -3));
  CHECK_REFUSES("he_normal: fan must be at least 1, but is 0", he_normal(0U));
  CHECK_REFUSES("he_uniform: gain must be positive, but is -1", he_uniform(4, -1));
  CHECK_REFUSES("draw: the index is negative: -1", normal{}(sb::rng<>{1}, -1));
}

TEST_CASE("bad weights and tables are refused") {
  using weights = std::vector<double>;
  CHECK_REFUSES("categorical_table: weights is empty", categorical_table(weights{}));
  CHECK_REFUSES("categorical_table: weights are all zero", categorical_table(weights{0, -0.0}));
  CHECK_REFUSES("categorical_table: weights[1] must be finite and not negative, but is -2",
                categorical_table(weights{1, -2}));
  CHECK_REFUSES("categorical_table: weights[2] must be finite and not negative, but is nan",
                categorical_table(weights{1, 2, not_a_number}));
  const auto table = sb::categorical_table(weights(129, 1));
  CHECK_REFUSES("categorical: the table is empty", categorical{table.data(), 0});
  CHECK_REFUSES(
      "categorical: the table is too long for the result type: it has 129 entries, and the "
      "greatest result is 127",
      categorical<std::int8_t>{table});
  CHECK(sb::categorical<std::uint8_t>{table}.size() == 129);
}

TEST_CASE("constructors ignore the caller's floating-point mode") {
  const auto draws_after = [](const test::fp_mode& mode) {
    const auto made = [&](const auto& make) {
      const test::in_mode scope{mode};
      return make();
    };
    std::vector<double> all;
    const auto add = [&](const auto& make) {
      for (const auto x : test::draws(made(make), 100, 1)) all.push_back(static_cast<double>(x));
    };
    add([] { return sb::normal<float>{0.1, 0.7}; });
    add([] { return sb::normal<float>{0, 1e-40}; });
    add([] { return sb::truncated_normal<float>{0.1, 0.7, -0.3, 1.1}; });
    add([] { return sb::truncated_normal<double>{0.1, 0.7, 3.3, 9.9}; });
    add([] { return sb::exponential<float>{3e38}; });
    add([] { return sb::gamma<double>{0.7, 1.1}; });
    add([] { return sb::poisson<std::int64_t>{1e15 / 3}; });
    add([] { return sb::glorot_normal(7, 4, 1.1); });
    add([] { return sb::he_truncated_normal(7, 1e-38); });
    all.push_back(made([] { return sb::he_uniform(7, 1e-38); }).low());
    all.push_back(made([] { return sb::bernoulli{1e-40F}; }).p());
    const std::vector<float> weights{1e-40F, 3e-40F};
    all.push_back(static_cast<double>(made([&] { return sb::categorical_table(weights); })[0].end));
    return all;
  };
  const std::vector<double> expected = draws_after(test::fp_modes[0]);
  for (const test::fp_mode& mode : test::fp_modes) {
    INFO(std::string{mode.name});
    CHECK(test::difference(draws_after(mode), expected) == "");
  }
}

TEST_CASE("initialisers have the scales of their papers") {
  using test::bits_of;
  CHECK(bits_of(sb::glorot_uniform(300, 100).high()) ==
        bits_of(static_cast<float>(std::sqrt(6.0 / 400))));
  CHECK(bits_of(sb::glorot_uniform<double>(300, 100, 1.5).low()) ==
        bits_of(-1.5 * std::sqrt(6.0 / 400)));
  CHECK(bits_of(sb::glorot_normal<double>(300, 100).stddev()) == bits_of(std::sqrt(2.0 / 400)));
  CHECK(bits_of(sb::he_uniform<double>(300).high()) == bits_of(std::sqrt(6.0 / 300)));
  CHECK(bits_of(sb::he_normal<double>(300, 3).stddev()) == bits_of(3 * std::sqrt(2.0 / 300)));

  const auto cut = sb::he_truncated_normal<double>(2);
  CHECK(cut.stddev() == doctest::Approx(1 / 0.87962566103423978).epsilon(1e-15));
  CHECK(cut.high() == 2 * cut.stddev());
  CHECK(cut.low() == -cut.high());
  CHECK(variance_of(sb::glorot_truncated_normal(300, 100)) * 200 ==
        doctest::Approx(1).epsilon(3e-3));
}

}  // namespace sampling_parameters_test
