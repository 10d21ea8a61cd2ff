#!/usr/bin/env python3
"""Prints detail/ops/generate/coefficients.hpp, before clang-format. It needs mpmath.

Each polynomial interpolates its function at the Chebyshev points of its interval.
"""

import mpmath as mp

mp.mp.dps = 80


def log_rest(f: mp.mpf) -> mp.mpf:
    return (mp.log1p(f) - f) / f**2


def normal_scale(w: mp.mpf) -> mp.mpf:
    t = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(2) * mp.erfinv(t) / t


def log_remainder(y: mp.mpf) -> mp.mpf:
    return -3 * (mp.log1p(y) - y + y**2 / 2 - y**3 / 3) / y**4 if abs(y) > 1e-12 else mp.mpf(3) / 4


SPLIT = 11 * mp.log(2)  # where the normal's tail begins
END = 68 * mp.log(2)

# Name, comment, function, interval, and the degrees for float and double.
POLYNOMIALS = [
    (
        "log",
        "(log(1 + f) - f) / f^2, for 1 + f from sqrt(1/2) to sqrt(2).",
        log_rest,
        (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1),
        (8, 19),
    ),
    ("exp2", "2^r, for r from -1/2 to 1/2.", lambda r: 2**r, (-0.5, 0.5), (6, 11)),
    (
        "central",
        "sqrt(2) erfinv(t) / t at x = w - 2, where w = -log(1 - t^2) is at most 11 log 2.",
        lambda x: normal_scale(x + 2),
        (-2, SPLIT - 2),
        (11, 25),
    ),
    (
        "tail",
        "The same divided by sqrt(w), at x = 1 / sqrt(w) - 1/4, for w up to 68 log 2.",
        lambda x: normal_scale((x + 0.25) ** -2) * (x + 0.25),
        (END**-0.5 - 0.25, SPLIT**-0.5 - 0.25),
        (9, 27),
    ),
    (
        "gamma",
        "-3 (log(1 + y) - y + y^2/2 - y^3/3) / y^4, for y from -1/16 to 1/16.",
        log_remainder,
        (-1 / 16, 1 / 16),
        (3, 9),
    ),
]


def literal(value: mp.mpf, precision: int) -> str:
    with mp.workprec(precision):
        digits, exponent = float(+value).hex().split("p")
    return digits.rstrip("0").rstrip(".") + "p" + exponent + ("F" if precision == 24 else "")


print("""\
// The samplers' frozen polynomials, constant term first, from docs/coefficients/samplers.py.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL::sampler {

template <real T, std::size_t FloatSize, std::size_t DoubleSize>
struct polynomial {
  static constexpr std::size_t size = sizeof(T) == 4 ? FloatSize : DoubleSize;
  T coefficient[size];
};
""")
for name, comment, function, interval, degrees in POLYNOMIALS:
    single, double = (
        ", ".join(literal(c, precision) for c in mp.chebyfit(function, interval, degree + 1)[::-1])
        for degree, precision in zip(degrees, (24, 53), strict=True)
    )
    result = f"polynomial<T, {degrees[0] + 1}, {degrees[1] + 1}>"
    print(f"""/// {comment}
template <real T>
SAMEBITS_HOST_DEVICE constexpr {result} {name}_polynomial() noexcept {{
  if constexpr (sizeof(T) == 4) {{
    return {{{single}}};
  }} else {{
    return {{{double}}};
  }}
}}
""")
stirling = (mp.bernoulli(n) / (n * (n - 1)) for n in range(2, 14, 2))
print(f"""/// Stirling's series: k (log(k!) - (k + 1/2) log(k) + k - log(2 pi) / 2), at x = 1 / k^2.
SAMEBITS_HOST_DEVICE constexpr polynomial<double, 6, 6> stirling_polynomial() noexcept {{
  return {{{", ".join(literal(c, 53) for c in stirling)}}};
}}

}}  // namespace samebits::SAMEBITS_DETAIL::sampler""")
