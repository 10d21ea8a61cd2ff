#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include <samebits/audit/compare_samples.hpp>
#include <samebits/audit/hypothesis_tests.hpp>

#include "audit/statistics_cases.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/vectors.hpp"

namespace audit_hypothesis_test {
namespace {

namespace audit = samebits::audit;
namespace stats = samebits::detail::stats;
using audit::verdict;
using audit_test::sample;
using test::message_of;
using reals = std::vector<double>;

bool near(double actual, double expected, double share = 1e-11) {
  return std::abs(actual - expected) <= share * std::abs(expected) + 1e-300;
}

audit::test_result run_named(const std::string& name, const reals& a, const reals& b,
                             double extra) {
  const auto method =
      name.ends_with("exact") ? audit::ks_method::exact : audit::ks_method::asymptotic;
  if (name.starts_with("ks2")) return audit::ks_test(a, b, method);
  if (name.starts_with("ks_norm")) return audit::ks_test(a, audit::normal_cdf{}, method);
  if (name.starts_with("ks_uniform")) return audit::ks_test(a, audit::uniform_cdf{}, method);
  if (name == "chisquare") return audit::chi_square_test(a, b);
  return name == "welch" ? audit::welch_test(a, b) : audit::tost(a, b, extra);
}

reals mapped(reals x, double scale, double shift) {
  for (double& value : x) value = value * scale + shift;
  return x;
}

}  // namespace

TEST_CASE("statistical tests: SciPy's results") {
  for (test::vector_case& line : test::read_vectors("scipy_stats.txt")) {
    const std::string name = line.word();
    const auto statistic = line.value<double>();
    const auto p = line.value<double>();
    const auto extra = line.value<double>();
    const reals a = line.array<double>();
    const audit::test_result result = run_named(name, a, line.array<double>(), extra);
    CAPTURE(name);
    CHECK(near(result.statistic, statistic));
    CHECK(near(result.p_value, p));
    if (name != "tost") CHECK(near(result.degrees_of_freedom, extra));
  }
}

TEST_CASE("statistical tests: SciPy's results for large samples and far tails") {
  auto lines = test::read_vectors("scipy_large.txt");
  const auto results = audit_test::large_results();
  REQUIRE(results.size() == lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    CAPTURE(i);
    const bool is_ks = lines[i].word().starts_with("ks");
    const bool scipy_approximates = lines[i].decimal() > 140 && is_ks && results[i].p_value > 1e-4;
    CHECK(near(results[i].statistic, lines[i].value<double>()));
    CHECK(near(results[i].p_value, lines[i].value<double>(), scipy_approximates ? 1e-5 : 1e-11));
  }
}

TEST_CASE("statistical tests: the same bits in every floating-point mode") {
  for (const test::fp_mode& mode : test::fp_modes) {
    const test::in_mode scope{mode};
    CHECK(test::pattern{audit_test::digest_of_statistics()} == audit_test::pinned_statistics);
  }
}

TEST_CASE("statistical tests: the exact two-sample p-value is a count of paths") {
  for (int n = 1; n <= 6; ++n) {
    const int m = 7;
    std::vector<double> reaching(static_cast<std::size_t>(n * m) + 1);
    for (unsigned path = 0; path < 1U << (n + m); ++path) {
      if (std::popcount(path) != n) continue;
      int lead = 0;
      std::size_t most = 0;
      for (int step = 0; step < n + m; ++step) {
        lead += (path >> step & 1U) != 0 ? m : -n;
        most = std::max(most, static_cast<std::size_t>(std::abs(lead)));
      }
      for (std::size_t gap = 0; gap <= most; ++gap) ++reaching[gap];
    }
    for (std::size_t gap = 0; gap < reaching.size(); ++gap) {
      CHECK(near(stats::two_sample_tail(n, m, static_cast<std::int64_t>(gap)).value(),
                 reaching[gap] / reaching[0]));
    }
  }
}

TEST_CASE("statistical tests: closed forms, and the seams between methods") {
  for (const double t : {-3.0, 0.0, 1e-9, 0.99, 1.0, 40.0, 1e12}) {
    CHECK(near(stats::student_tail(t, 1).value(), std::atan2(1, t) / stats::pi));
    CHECK(near(stats::chi_square_tail(std::abs(t), 2).value(), std::exp(-std::abs(t) / 2)));
    CHECK(near(audit::normal_cdf{}(-t / 2), std::erfc(t / std::sqrt(8.0)) / 2));
  }
  CHECK(near(stats::student_quantile(0.05, 1).value(), 1 / std::tan(0.05 * stats::pi)));
  CHECK(near((1 - stats::durbin_chance(400, 0.1)).value(),
             2 * stats::one_sided_tail(400, 0.1).value(), 1e-9));
  CHECK(near(stats::pelz_good_chance(4096, 0.75).value(),
             stats::durbin_chance(4096, 0.75 / 64).value(), 1e-8));
}

TEST_CASE("statistical tests: neither the scale nor the origin of the data matters") {
  const reals a = sample(2500, 1, 20);
  const reals b = sample(2100, 2);
  const double t = audit::welch_test(a, b).statistic;
  const double d = audit::ks_test(a, b).statistic;
  for (const double scale : {0x1p1020, 0x1p-1000, -1.0}) {
    const reals x = mapped(a, scale, -scale / 2);
    const reals y = mapped(b, scale, -scale / 2);
    CHECK(near(audit::welch_test(x, y).statistic, scale < 0 ? -t : t));
    CHECK(test::bits_of(audit::ks_test(x, y).statistic) == test::bits_of(d));
  }
  CHECK(near(audit::welch_test(mapped(a, 1, 4096), mapped(b, 1, 4096)).statistic, t, 1e-13));
  CHECK(audit::ks_test(reals{-0.0, 1}, reals{0.0, 1}).statistic == 0);
  CHECK(near(audit::welch_test(std::array{1, 3}, std::array{0.5F, 1.5F}).statistic,
             1 / std::sqrt(1.25)));
}

TEST_CASE("statistical tests: a sample that cannot be tested is named, with the cause") {
  const reals good{1, 2, 4};
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const auto both = [&](const reals& bad, const std::string& cause) {
    for (const std::string name : {"ks2_exact", "welch", "tost"}) {
      const std::string call = name == "tost" ? name : name == "welch" ? "welch_test" : "ks_test";
      const auto about = [&](const char* which) {
        return ("samebits::" + call).append(which).append(cause);
      };
      CHECK(message_of([&] { return run_named(name, bad, good, 1); }) == about(": a"));
      CHECK(message_of([&] { return run_named(name, good, bad, 1); }) == about(": b"));
    }
    CHECK(message_of([&] { return run_named("ks_norm", bad, {}, 0); }).ends_with('x' + cause));
    CHECK(message_of([&] { return audit::compare_samples(bad, bad); }).ends_with('a' + cause));
  };
  both({}, " is empty");
  both({1}, " has one value; a test needs at least two");
  both({2, 2, 2}, " is constant: all 3 values are 2, so it has no spread to judge a difference by");
  both({1, nan}, "[1] is NaN; a test needs finite values");
  both({HUGE_VAL, 1}, "[0] is infinite; a test needs finite values");

  const auto says = [](const std::string& name, const reals& a, const reals& b, const char* cause) {
    const std::string message = message_of([&] { return run_named(name, a, b, 0); });
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
  };
  says("tost", good, good, "the margin is 0");
  says("welch", {1.7e308, 1.6e308}, {-1.7e308, -1.6e308}, "outside the range of a double");
  says("chisquare", {}, {}, "observed is empty");
  says("chisquare", {1, nan}, {1, 1}, "observed[1] is NaN");
  says("chisquare", good, {3, 4}, "observed has 3 elements but expected has 2");
  says("chisquare", {5}, {5}, "no degrees of freedom");
  says("chisquare", {-1, 3}, {1, 1}, "observed[0] is negative");
  says("chisquare", {0, 0}, {1, 1}, "every observed count is 0");
  says("chisquare", {1, 1}, {2, 0}, "expected[1] is not positive");
  says("chisquare", {4, 6}, {0.5, 0.5}, "pass expected counts, not probabilities");
  CHECK(message_of([&] { return audit::ks_test(good, [](double x) { return x; }); }) ==
        "samebits::ks_test: cdf(2) is 2; it must be from 0 to 1");
  CHECK(audit::chi_square_test(good, good, 1).degrees_of_freedom == 1);
  CHECK(audit::chi_square_test(reals{5, 5}).p_value == 1);
}

TEST_CASE("compare_samples: no difference found is not equivalence") {
  const auto outcome = [](const reals& a, const reals& b, audit::comparison_options how = {}) {
    return audit::compare_samples(a, b, how).outcome;
  };
  const reals a = sample(3000, 1);
  const reals shifted = sample(3000, 2, 60);
  CHECK(outcome(a, a) == verdict::identical);
  CHECK(outcome(a, sample(3000, 2)) == verdict::inconclusive);
  CHECK(outcome(a, sample(3000, 2), {.margin = 0.05}) == verdict::equivalent);
  CHECK(outcome(sample(4, 1), sample(4, 2), {.margin = 0.05}) == verdict::inconclusive);
  CHECK(outcome(a, shifted) == verdict::different);
  CHECK(outcome(a, shifted, {.margin = 0.02}) == verdict::different);
  CHECK(outcome(a, shifted, {.margin = 0.1}) == verdict::equivalent);

  const auto wider = audit::compare_samples(a, mapped(sample(3000, 2), 2, -0.5), {.margin = 0.1});
  CHECK(wider.outcome == verdict::different);
  CHECK(!wider.means_differ);
}

TEST_CASE("compare_samples: wrong verdicts are as rare as alpha says") {
  const std::uint64_t trials = 2000 / test::thrift;
  std::uint64_t wrongly_different = 0;
  std::uint64_t wrongly_equivalent = 0;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const reals a = sample(20, 2 * seed);
    const auto alike = audit::compare_samples(a, sample(15, 2 * seed + 1));
    wrongly_different += alike.outcome == verdict::different ? 1 : 0;
    const auto apart = audit::compare_samples(a, sample(15, 2 * seed + 1, 512), {.margin = 0.5});
    wrongly_equivalent += apart.outcome == verdict::equivalent ? 1 : 0;
    CHECK((apart.low > -0.5 && apart.high < 0.5) ==
          (apart.tost.value_or(audit::test_result{}).p_value < 0.05));
  }
  const double limit = 0.05 * trials + 3 * std::sqrt(0.05 * trials);
  CHECK(static_cast<double>(wrongly_different) < limit);
  CHECK(static_cast<double>(wrongly_equivalent) < limit);
  CHECK(wrongly_equivalent > 0);
}

}  // namespace audit_hypothesis_test
