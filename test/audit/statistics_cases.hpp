// Every method of the statistical tests, on samples that no flag or mode can change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/audit/compare_samples.hpp>

#include "reference/xxh64.hpp"
#include "support/data.hpp"

namespace audit_test {

/// Multiples of 2^-40 in [shift, 1 + shift), where the shift is `steps` / 1024.
inline std::vector<double> sample(std::size_t size, std::uint64_t seed, std::uint64_t steps = 0) {
  test::dice roll{seed};
  std::vector<double> x(size);
  for (double& value : x)
    value = static_cast<double>((roll.next() >> 24) + (steps << 30)) * 0x1p-40;
  return x;
}

/// In the order of the rows of test/vectors/scipy_large.txt.
inline std::vector<samebits::audit::test_result> large_results() {
  namespace audit = samebits::audit;
  std::vector<audit::test_result> all;
  for (const std::size_t size : {100U, 3000U, 20'000U}) {
    for (const std::uint64_t steps : {0U, 100U}) {
      const std::vector<double> a = sample(size, 1, steps);
      const std::vector<double> b = sample(size - 7, 2);
      std::vector<int> counts(size / 10);
      for (const double value : a) {
        ++counts[(static_cast<std::size_t>(value * 0x1p40) * counts.size() >> 40) % counts.size()];
      }
      all.insert(all.end(),
                 {audit::ks_test(a, b), audit::ks_test(a, audit::uniform_cdf{}),
                  audit::ks_test(a, audit::normal_cdf{0.5, 0.3125}), audit::welch_test(a, b),
                  audit::tost(a, b, 0.125), audit::chi_square_test(counts)});
    }
  }
  return all;
}

inline std::uint64_t digest_of_statistics() {
  std::vector<double> all;
  for (const samebits::audit::test_result& result : large_results()) {
    all.insert(all.end(), {result.statistic, result.p_value, result.degrees_of_freedom});
  }
  const auto verdict = samebits::audit::compare_samples(sample(9, 1), sample(5, 2), {.margin = 1});
  all.insert(all.end(), {verdict.low, verdict.high, verdict.a.stddev});
  return reference::digest(all);
}

/// hypothesis_test.cpp holds the same results to SciPy's.
inline constexpr std::uint64_t pinned_statistics = 0x43f35300d4468497;

}  // namespace audit_test
