// Inputs that test/vectors/recorded.py can make too, and the sums in which it records an array.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/data.hpp"

namespace test {

/// Multiples of 2^-16 from 0 to below 1, times `scale`, plus `shift`.
template <class T>
std::vector<T> fractions(std::size_t count, std::uint64_t seed, int scale = 1, int shift = 0) {
  dice roll{seed};
  std::vector<T> values(count);
  for (T& value : values) value = T(int(roll.next() >> 48) * scale + shift * 65536) * T(0x1p-16);
  return values;
}

/// The greatest error of the recorded sums, relative to the sum of their terms' sizes.
template <class T>
double recorded_error(const std::vector<T>& x, const std::vector<double>& sums) {
  const std::vector<double> weights = fractions<double>(x.size(), 9, 2, -1);
  double worst = 0;
  for (std::size_t first = 0; first < sums.size(); ++first) {
    long double sum = 0;
    double size = 1e-300;
    for (std::size_t i = first; i < x.size(); i += sums.size()) {
      sum += static_cast<long double>(x[i]) * weights[i];
      size += std::abs(double(x[i]) * weights[i]);
    }
    const double error = std::abs(double(sum) - sums[first]) / size;
    if (std::isnan(error) || error > worst) worst = error;
  }
  return worst;
}

}  // namespace test
