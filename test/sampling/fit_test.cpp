// The samplers have their distributions, and plausible wrong ones do not pass for them.
#include "sampling/fit.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include <samebits/random/bernoulli.hpp>
#include <samebits/random/categorical.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform_int.hpp>

#include "sampling/draws.hpp"
#include "support/data.hpp"

namespace sampling_fit_test {
namespace {

namespace sb = samebits;
using test::fit_limit;
using function = std::function<double(double)>;

constexpr std::size_t count = 1 << 19;

template <class Dist>
std::vector<double> sample(const Dist& dist, std::uint64_t seed = 1) {
  const auto values = test::draws(dist, count, seed);
  return {values.begin(), values.end()};
}

std::vector<double> mapped(std::vector<double> values, const function& f) {
  for (double& x : values) x = f(x);
  return values;
}

/// Against a density, known up to a factor, whose probability lies in [low, high]. Steps of equal
/// width are integrated by Gauss's rule, and joined into cells that are finer in the tails. With
/// `whole`, the density is of integers.
double misfit(const std::vector<double>& values, const function& density, double low, double high,
              bool whole = false) {
  const double step = whole ? 1 : (high - low) / 4096;
  const auto steps = static_cast<std::size_t>(whole ? high - low + 1 : 4096);
  std::vector<double> seen(steps);
  for (const double x : values) {
    ++seen[static_cast<std::size_t>(
        std::clamp((x - low) / step, 0.0, static_cast<double>(steps - 1)))];
  }
  std::vector<double> mass(steps);
  for (std::size_t i = 0; i < steps; ++i) {
    const auto at = [&](double part) {
      return density(low + (static_cast<double>(i) + part) * step);
    };
    mass[i] = whole ? at(0) : at(0.5 - std::sqrt(1.0 / 12)) + at(0.5 + std::sqrt(1.0 / 12));
  }
  const double total = std::accumulate(mass.begin(), mass.end(), 0.0);
  const double least = 30.0 / static_cast<double>(values.size());
  std::vector<double> counts{0};
  std::vector<double> chances{0};
  double before = 0;
  for (std::size_t i = 0; i < steps; ++i) {
    const double wanted = std::clamp(std::min(before, 1 - before) / 2, least, 0.02);
    if (chances.back() >= wanted && 1 - before >= least) {
      counts.push_back(0);
      chances.push_back(0);
    }
    counts.back() += seen[i];
    chances.back() += mass[i] / total;
    before += mass[i] / total;
  }
  return test::misfit(counts, chances);
}

double bell(double x) { return std::exp(-x * x / 2); }

/// Of log(x / shape), which is smooth where the density of x is not.
double gamma_misfit(const std::vector<double>& values, double shape) {
  const double spread = 1 / std::sqrt(shape);
  return misfit(
      mapped(values, [&](double x) { return std::log(x / shape); }),
      [&](double y) { return std::exp(shape * (y - std::expm1(y))); }, -7 * spread - 20 / shape,
      std::log1p(7 * spread + 20 / shape));
}

double poisson_misfit(const std::vector<double>& values, double mean) {
  const double reach = 7 * std::sqrt(mean) + 10;
  const auto mass = [&](long double k) {
    const long double mu = mean;
    return static_cast<double>(std::exp(k * std::log(mu) - mu - std::lgamma(k + 1)));
  };
  return misfit(values, mass, std::floor(std::max(mean - reach, 0.0)), std::ceil(mean + reach),
                true);
}

}  // namespace

TEST_CASE("uniform_int is uniform, where taking a remainder or skipping the rejection is not") {
  CHECK(misfit(
            sample(sb::uniform_int<std::int64_t>{-3, 33}), [](double) { return 1; }, -3, 33, true) <
        fit_limit);

  // Of 3 * 2^62 values, a remainder favours the first third, and a product every third one.
  constexpr std::uint64_t values = std::uint64_t{3} << 62;
  const auto unevenness = [&](const auto& draw) {
    std::vector<double> counts(9);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t value = draw(i);
      ++counts.at((value >> 62) * 3 + value % 3);
    }
    return test::misfit(counts);
  };
  const sb::uniform_int<std::uint64_t> dist{0, values - 1};
  test::dice roll{1};
  CHECK(unevenness([&](std::size_t i) { return dist(sb::rng<>{1}, i); }) < fit_limit);
  CHECK(unevenness([&](std::size_t) { return roll.next() % values; }) > 2 * fit_limit);
  CHECK(unevenness([&](std::size_t) {
          return static_cast<std::uint64_t>(__uint128_t{roll.next()} * values >> 64);
        }) > 2 * fit_limit);
}

TEST_CASE("bernoulli has its probability, also between multiples of 2^-16") {
  const auto misfit_of = [](double drawn, double claimed) {
    const auto values = test::draws(sb::bernoulli<std::uint8_t>{drawn}, 1 << 24, 1);
    const auto ones = static_cast<double>(std::count(values.begin(), values.end(), 1));
    return test::misfit({ones, 0x1p24 - ones}, {claimed, 1 - claimed});
  };
  for (const double p : {0.3, 0x1.7p-16, 1 - 0x1p-18}) CHECK(misfit_of(p, p) < fit_limit);
  CHECK(misfit_of(0.302, 0.3) > 2 * fit_limit);
  CHECK(misfit_of(0x1p-16, 0x1.fp-16) > 2 * fit_limit);
}

TEST_CASE_TEMPLATE("normal fits, and is independent of its neighbour", T, float, double) {
  const std::vector<double> z = sample(sb::normal<T>{});
  CHECK(misfit(z, bell, -7, 7) < fit_limit);
  CHECK(misfit(
            sample(sb::normal<T>{5, 2}, 2), [](double x) { return bell((x - 5) / 2); }, -9, 19) <
        fit_limit);
  std::vector<double> pairs;
  for (std::size_t i = 0; i < count; i += 2) pairs.push_back((z[i] + z[i + 1]) / std::sqrt(2.0));
  CHECK(misfit(pairs, bell, -7, 7) < fit_limit);

  test::dice roll{1};
  const auto twelve_uniforms = [&](double) {
    double sum = -6;
    for (int k = 0; k < 12; ++k) sum += static_cast<double>(roll.next()) * 0x1p-64;
    return sum;
  };
  CHECK(misfit(mapped(z, twelve_uniforms), bell, -7, 7) > 2 * fit_limit);
  CHECK(misfit(sample(sb::normal<T>{0, 1.015}), bell, -7, 7) > 2 * fit_limit);
  CHECK(misfit(mapped(z, [](double x) { return std::clamp(x, -3.5, 3.5); }), bell, -7, 7) >
        2 * fit_limit);
}

TEST_CASE("the tails that take a second word fit too") {
  std::vector<double> normals;
  std::vector<double> exponentials;
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    for (const float z : test::draws(sb::normal<float>{}, count, seed)) {
      if (std::abs(z) > 3.5F) normals.push_back(std::abs(z));
    }
    for (const float e : test::draws(sb::exponential<float>{}, count, 64 + seed)) {
      if (e > 7.5F) exponentials.push_back(e);
    }
  }
  CHECK(misfit(normals, bell, 3.5, 8) < fit_limit);
  CHECK(misfit(exponentials, [](double x) { return std::exp(-x); }, 7.5, 30) < fit_limit);
}

TEST_CASE_TEMPLATE("truncated_normal fits on any range, where clamping does not", T, float,
                   double) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::uint64_t seed = 0;
  // Ranges in deviations, as a start and a length. The mean puts the start at 0.
  for (const auto& range : std::vector<std::array<double, 2>>{{-2, 4},
                                                              {0, infinity},
                                                              {-1, 4},
                                                              {1.25, 3},
                                                              {-0.0625, 0.125},
                                                              {-1e-9, 3e-9},
                                                              {2, 0.375},
                                                              {2, 0.5},
                                                              {1.75, infinity},
                                                              {40, 0.015625},
                                                              {1e4, 1},
                                                              {1e12, infinity}}) {
    for (const double sign : {1, -1}) {
      const double a = range[0];
      const double end = sign * 2 * range[1];
      INFO(a, " ", end);
      const sb::truncated_normal<T> dist{-sign * 2 * a, 2, std::min(end, 0.0), std::max(end, 0.0)};
      const std::vector<double> values = sample(dist, ++seed);
      CHECK(*std::min_element(values.begin(), values.end()) >= dist.low());
      CHECK(*std::max_element(values.begin(), values.end()) <= dist.high());
      CHECK(misfit(
                mapped(values, [&](double x) { return sign * x / 2; }),
                [&](double y) { return std::exp(-y * (y / 2 + a)); }, 0,
                std::min(range[1], 20 / std::max(a, 2.0))) < fit_limit);
    }
  }
  const auto clamped = [](double x) { return std::clamp(x, -3.0, 3.0); };
  CHECK(misfit(mapped(sample(sb::normal<T>{}), clamped), bell, -3, 3) > 2 * fit_limit);
}

TEST_CASE_TEMPLATE("exponential fits", T, float, double) {
  const auto density = [](double x) { return std::exp(-3 * x); };
  CHECK(misfit(sample(sb::exponential<T>{3}), density, 0, 8) < fit_limit);
  CHECK(gamma_misfit(sample(sb::exponential<T>{}, 2), 1) < fit_limit);
  CHECK(misfit(sample(sb::exponential<T>{3.07}), density, 0, 8) > 2 * fit_limit);
}

TEST_CASE_TEMPLATE("gamma fits at any shape, where its proposal alone does not", T, float, double) {
  std::uint64_t seed = 0;
  for (const double shape : {0.125, 0.5, 0.96875, 1.0, 2.5, 30.0, 1e4}) {
    CAPTURE(shape);
    const std::vector<double> values = sample(sb::gamma<T>{shape, 4}, ++seed);
    CHECK(gamma_misfit(mapped(values, [](double x) { return x / 4; }), shape) < fit_limit);
  }
  const auto proposal = [](double z) {
    constexpr double d = 2.5 - 1.0 / 3;
    return d * std::pow(std::max(1 + z / std::sqrt(9 * d), 1e-9), 3);
  };
  CHECK(gamma_misfit(mapped(sample(sb::normal<T>{}), proposal), 2.5) > 2 * fit_limit);
}

TEST_CASE("poisson fits at any mean, where a rounded normal does not") {
  std::uint64_t seed = 0;
  for (const double mean : {0.01, 1.0, 7.3, 31.9, 32.0, 100.7, 1e4, 1e8}) {
    CAPTURE(mean);
    CHECK(poisson_misfit(sample(sb::poisson<std::int64_t>{mean}, ++seed), mean) < fit_limit);
  }
  const auto standardised = [](double k) { return (k - 1e15) / std::sqrt(1e15); };
  CHECK(misfit(mapped(sample(sb::poisson<std::int64_t>{1e15}), standardised), bell, -7, 7) <
        fit_limit);
  const auto rounded = [](double x) { return std::round(x); };
  CHECK(poisson_misfit(mapped(sample(sb::normal<double>{100, 10}), rounded), 100) > 2 * fit_limit);
}

TEST_CASE("categorical follows its weights") {
  std::vector<double> weights(40);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<double>(i * i % 17);
  const auto table = sb::categorical_table(weights);
  const std::vector<double> picks = sample(sb::categorical{table});
  const auto mass = [&](double i) { return weights[static_cast<std::size_t>(i)]; };
  CHECK(misfit(picks, mass, 0, 39, true) < fit_limit);
  weights[4] *= 1.1;
  CHECK(misfit(picks, mass, 0, 39, true) > 2 * fit_limit);
}

}  // namespace sampling_fit_test
