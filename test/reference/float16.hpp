// The 16-bit formats, as the specification words them. `precision` is 11 for half and 8 for
// bfloat16.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "reference/exact.hpp"

namespace reference {

struct float16 {
  int precision;

  [[nodiscard]] unsigned infinity() const { return 0x8000 - (1U << (precision - 1)); }

  /// The value of bits without a sign. Those of infinity count as the next power of two.
  [[nodiscard]] double magnitude(unsigned bits) const {
    const unsigned hidden = 1U << (precision - 1);
    const int field = static_cast<int>(bits / hidden);
    const int bias = (1 << (15 - precision)) - 1;
    return std::ldexp(bits % hidden + (field == 0 ? 0 : hidden),
                      std::max(field, 1) - bias - (precision - 1));
  }

  [[nodiscard]] float value(std::uint16_t bits) const {
    const unsigned rest = bits & 0x7fffU;
    if (rest > infinity()) return std::bit_cast<float>(std::uint32_t{0x7fc00000});
    const float size = rest == infinity() ? std::numeric_limits<float>::infinity()
                                          : static_cast<float>(magnitude(rest));
    return rest == bits ? size : -size;
  }

  /// The nearest value to x + excess, where `excess` is too small to show in x; on a tie, the even
  /// one.
  [[nodiscard]] std::uint16_t rounded(double x, double excess = 0) const {
    if (std::isnan(x)) return precision == 11 ? 0x7e00 : 0x7fc0;
    unsigned below = 0;
    for (unsigned step = 0x4000; step != 0; step /= 2) {
      if (below + step < infinity() && magnitude(below + step) <= std::fabs(x)) below += step;
    }
    const double middle = (magnitude(below) + magnitude(below + 1)) / 2;
    const bool tie_goes_up = excess != 0 ? (excess < 0) == (x < 0) : below % 2 == 1;
    const bool up = std::fabs(x) > middle || (std::fabs(x) == middle && tie_goes_up);
    return static_cast<std::uint16_t>((std::signbit(x) ? 0x8000 : 0) + below + (up ? 1 : 0));
  }

  /// The real sum of x[i] * y[i], rounded once.
  [[nodiscard]] std::uint16_t exact_dot(const std::vector<float>& x,
                                        const std::vector<float>& y) const {
    exact_total<double> total;
    for (std::size_t i = 0; i < x.size(); ++i) total.add(x[i], y[i]);
    const double sum = total.result();
    total.add(-sum);
    return rounded(sum, std::isfinite(sum) ? total.result() : 0);
  }
};

inline constexpr float16 half{11};
inline constexpr float16 bfloat16{8};

}  // namespace reference
