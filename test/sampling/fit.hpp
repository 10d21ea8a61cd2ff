// Pearson's test, as a score that is standard normal for a right sampler.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace test {

/// A right sampler stays within this, and each wrong one here is past twice as much.
inline constexpr double fit_limit = 4;

/// Wilson and Hilferty's transform of a chi-square statistic.
inline double score_of(double chi_square, double freedom) {
  const double variance = 2 / (9 * freedom);
  return std::abs(std::cbrt(chi_square / freedom) - 1 + variance) / std::sqrt(variance);
}

inline double chi_square(const std::vector<double>& counts, const std::vector<double>& chances) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  double sum = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    sum += std::pow(counts[i] - total * chances[i], 2) / (total * chances[i]);
  }
  return sum;
}

inline double misfit(const std::vector<double>& counts, const std::vector<double>& chances) {
  return score_of(chi_square(counts, chances), static_cast<double>(counts.size() - 1));
}

/// For cells that are all as likely.
inline double misfit(const std::vector<double>& counts) {
  return misfit(counts, std::vector<double>(counts.size(), 1 / static_cast<double>(counts.size())));
}

}  // namespace test
