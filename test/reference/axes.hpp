// Reductions and scans over axes, as the specification words them.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace reference {

/// For each row-major index of the kept axes, the row-major places of its elements, in order.
inline std::vector<std::vector<std::size_t>> axis_lines(const std::vector<std::size_t>& shape,
                                                        const std::vector<bool>& is_reduced) {
  std::size_t count = 1;
  std::size_t size = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    size *= shape[i];
    if (!is_reduced[i]) count *= shape[i];
  }
  std::vector<std::vector<std::size_t>> lines(count);
  for (std::size_t place = 0; place < size; ++place) {
    std::size_t line = 0;
    std::size_t within = size;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      within /= shape[i];
      if (!is_reduced[i]) line = line * shape[i] + place / within % shape[i];
    }
    lines[line].push_back(place);
  }
  return lines;
}

template <class T>
std::vector<T> picked(const std::vector<T>& x, const std::vector<std::size_t>& places) {
  std::vector<T> line(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) line[i] = x[places[i]];
  return line;
}

/// The real mean, rounded once.
template <class Integer>
double integer_mean(const std::vector<Integer>& x) {
  __extension__ using wide = __int128;
  if (x.empty()) return std::nan("");
  wide total = 0;
  for (const Integer value : x) total += value;
  if (total == 0) return 0;
  const bool is_negative = total < 0;
  if (is_negative) total = -total;
  int exponent = 0;
  for (; total < wide{1} << 120; --exponent) total *= 2;
  const auto count = static_cast<wide>(x.size());
  const wide quotient = total / count | (total % count != 0 ? 1 : 0);
  return std::ldexp(static_cast<double>(is_negative ? -quotient : quotient), exponent);
}

}  // namespace reference
