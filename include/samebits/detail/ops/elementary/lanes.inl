// What the elementary functions need of a vector, beyond simd/vector.inl. Choices between values
// are made on their bits, where no fast-math mode can reason about them.

/// The value high + low, not yet rounded.
struct pair {
  f64s high;
  f64s low;
};

SAMEBITS_LANEWISE u64s sign_of(f64s v) noexcept { return bits_of(v) & binary64::sign; }
SAMEBITS_LANEWISE f64s absolute(f64s v) noexcept { return and_bits(v, ~binary64::sign); }
SAMEBITS_LANEWISE f64s flip(f64s v, u64s sign) noexcept { return xor_bits(v, sign); }

/// `v`, which has the sign of `x` unless it is +0, with the sign of `x`.
SAMEBITS_LANEWISE f64s signed_like(f64s v, f64s x) noexcept { return or_bits(v, sign_of(x)); }

/// Where a < b as signed integers.
SAMEBITS_LANEWISE mask<double> is_below(u64s a, std::uint64_t b) noexcept {
  return is_less(as<signed_lanes<double>>(a), b);
}

/// Where |x| < limit.
SAMEBITS_LANEWISE mask<double> is_small(f64s x, double limit) noexcept {
  return is_below(bits_of(x) & ~binary64::sign, as<std::uint64_t>(limit));
}

/// Whether every lane is within `usual_limit`.
template <class F>
SAMEBITS_LANEWISE bool is_usual(f64s x) noexcept {
  return has_usual_limit<F> && all(is_small(x, usual_limit<F>));
}

SAMEBITS_LANEWISE f64s negated(f64s v) noexcept { return flip(v, broadcast(binary64::sign)); }

/// even(x^2) + x * odd(x^2), both by Horner's rule: two short chains run faster than a long one.
template <std::size_t Size>
SAMEBITS_LANEWISE f64s polynomial(const table<double, Size>& c, f64s x, f64s square) noexcept {
  f64s chains[2]{};
  SAMEBITS_UNROLL
  for (std::size_t done = 0; done < Size; ++done) {
    const std::size_t i = Size - 1 - done;
    chains[i % 2] = done < 2 ? broadcast(c[i]) : horner_step(chains[i % 2], square, c[i]);
  }
  return fused(chains[1], x, chains[0]);
}

template <std::size_t Size>
SAMEBITS_LANEWISE f64s polynomial(const table<double, Size>& c, f64s x) noexcept {
  return polynomial(c, x, multiply(x, x));
}

/// Adding this to a small number rounds it to an integer, and leaves that in the low bits.
inline constexpr double shifter = 0x1.8p52;

/// The double whose exponent field is the low bits of `biased`.
SAMEBITS_LANEWISE f64s with_exponent(u64s biased) noexcept { return real_of(biased << 52); }

/// a + b exactly, if a is 0 or its exponent is not below b's.
SAMEBITS_LANEWISE pair ordered_sum(f64s a, f64s b) noexcept {
  const f64s high = add(a, b);
  return {high, add(subtract(a, high), b)};
}

/// a + b exactly.
SAMEBITS_LANEWISE pair exact_sum(f64s a, f64s b) noexcept {
  const f64s high = add(a, b);
  const f64s from_b = subtract(high, a);
  return {high, add(subtract(a, subtract(high, from_b)), subtract(b, from_b))};
}

/// a * b + c and its rounding error, if c is 0 or at least about twice the product.
SAMEBITS_LANEWISE pair fused_pair(f64s a, f64s b, f64s c) noexcept {
  const f64s high = fused(a, b, c);
  return {high, fused(a, b, subtract(c, high))};
}

/// a / b, where b.low is below an ulp of b.high.
SAMEBITS_LANEWISE pair quotient(pair a, pair b) noexcept {
  const f64s inverse = divide(broadcast(1.0), b.high);
  const f64s high = multiply(a.high, inverse);
  return {high,
          multiply(residual(high, b.low, add(residual(high, b.high, a.high), a.low)), inverse)};
}

/// The last rounding of a double function.
template <rounding Last>
SAMEBITS_LANEWISE f64s finish(pair value) noexcept {
  if constexpr (Last == rounding::nearest) {
    return add(value.high, value.low);
  } else {
    const pair sum = exact_sum(value.high, value.low);
    const u64s bits = bits_of(sum.high);
    const u64s odd = (bits - ((bits ^ bits_of(sum.low)) >> 63)) | 1;
    const u64s error = bits_of(absolute(sum.low));
    return real_of(
        select(is_below(error, 1), bits, select(is_below(error, binary64::infinity), odd, bits)));
  }
}

/// Functions that are linear near 0 scale the tiniest arguments up, so that no low part underflows.
SAMEBITS_LANEWISE f64s scaled_if_tiny(f64s v, f64s x, double factor) noexcept {
  const mask<double> tiny = is_small(x, 0x1p-900);
  if (!has_lanes && !any(tiny)) [[likely]] {
    return v;
  }
  return multiply(v, select(tiny, broadcast(factor), broadcast(1.0)));
}
