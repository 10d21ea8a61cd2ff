#!/usr/bin/env python3
"""Prints detail/ops/activations/coefficients.hpp, before clang-format. It needs mpmath."""

import mpmath as mp

mp.mp.dps = 60

PRECISIONS = (24, 53)
GELU_LIMITS = (15, 39)
MILLS_TERMS = (9, 24)
TANH_SCALE = 2 * mp.sqrt(2 / mp.pi)
TANH_CUBE = TANH_SCALE * mp.mpf("0.044715")


def rounded(value: mp.mpf, precision: int) -> mp.mpf:
    with mp.workprec(precision):
        return +mp.mpf(value)


def literal(value: mp.mpf, precision: int) -> str:
    digits, exponent = float(rounded(value, precision)).hex().split("p")
    return digits.rstrip("0").rstrip(".") + "p" + exponent + ("F" if precision == 24 else "")


def split(value: mp.mpf, spare: int = 0) -> list[list[mp.mpf]]:
    """For each precision, the value rounded to `spare` bits fewer, and by how much that is over."""
    highs = [rounded(value, precision - spare) for precision in PRECISIONS]
    return [[high, high - value] for high in highs]


def mills(z: mp.mpf) -> mp.mpf:
    a = 3 * (0.5 + z) / (0.5 - z)
    return (a + 3) * mp.exp(a * a / 2) * mp.ncdf(-a)


def table(name: str, comment: str, values: list[list[mp.mpf]]) -> None:
    single, double = (
        ", ".join(literal(value, precision) for value in row)
        for row, precision in zip(values, PRECISIONS, strict=True)
    )
    result = f"sampler::polynomial<T, {len(values[0])}, {len(values[1])}>"
    print(f"""/// {comment}
template <real T>
SAMEBITS_HOST_DEVICE constexpr {result} {name}() noexcept {{
  if constexpr (sizeof(T) == 4) {{
    return {{{single}}};
  }} else {{
    return {{{double}}};
  }}
}}
""")


print("""\
// The activations' frozen constants, from docs/coefficients/activations.py. A rate is two numbers:
// its rounded value, and by how much that is too high. A polynomial has its constant term first.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>

namespace samebits::SAMEBITS_DETAIL::frozen {
""")
table("unit_rate", "1 / ln 2.", split(1 / mp.ln2))
table("normal_rate", "1 / (2 ln 2).", split(0.5 / mp.ln2))
table(
    "linear_rate",
    "2 sqrt(2 / pi) / ln 2, with five bits to spare, so that a larger rate less it is exact.",
    split(TANH_SCALE / mp.ln2, 5),
)
table("cubic_rate", "0.044715 * 2 sqrt(2 / pi) / ln 2.", split(TANH_CUBE / mp.ln2))
table(
    "tanh_steepness",
    "2 sqrt(2 / pi) (1 + 3 * 0.044715 a^2), at a^2.",
    [[TANH_SCALE, 3 * TANH_CUBE]] * 2,
)
table(
    "mills_polynomial",
    "(a + 3) e^(a^2 / 2) Phi(-a) at a / (a + 3) - 1/2, for a up to 15 or 39, at Chebyshev points.",
    [
        mp.chebyfit(mills, (-0.5, mp.mpf(limit) / (limit + 3) - 0.5), terms)[::-1]
        for limit, terms in zip(GELU_LIMITS, MILLS_TERMS, strict=True)
    ],
)
print(f"""/// 1 / sqrt(2 pi).
inline constexpr double normal_peak = {literal(mp.npdf(0), 53)};

}}  // namespace samebits::SAMEBITS_DETAIL::frozen""")
