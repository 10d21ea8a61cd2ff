#pragma once

#include <cmath>
#include <vector>

namespace test {

/// The guide's old code has no fixed bits, so it only has to compute the same quantity.
inline bool is_close(double old_result, double new_result) {
  return std::abs(old_result - new_result) <= 1e-3 * std::abs(new_result);
}

/// Whether thousands of draws have a mean near 0 and about this standard deviation.
inline bool has_deviation(const std::vector<float>& draws, double deviation) {
  double sum = 0;
  double squares = 0;
  for (const double draw : draws) {
    sum += draw / deviation;
    squares += draw * draw / (deviation * deviation);
  }
  const auto count = static_cast<double>(draws.size());
  return std::abs(sum / count) < 0.1 && std::abs(squares / count - 1) < 0.1;
}

}  // namespace test
