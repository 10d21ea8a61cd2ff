// exp2, log2 and log10, and the logarithm without a table that the inverse hyperbolic functions
// share.

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(exp2_function /*f*/, f64s x) noexcept {
  const bool moderate = all(is_small(x, 1000));
  if (!moderate) [[unlikely]] {
    x = clamp(x, -1080, 1080);
  }
  const f64s offset = broadcast(shifter / 16);
  const f64s shifted = add(x, offset);
  const f64s t = subtract(x, subtract(shifted, offset));  // exact
  const u64s index = bits_of(shifted);
  const f64s base = look_up(exp_high(), index);
  const f64s slope = fused(polynomial(exp2_tail(), t), t, broadcast(ln2_high));
  const f64s value =
      finish<Last>({base, fused(slope, multiply(t, base), look_up(exp_low(), index))});
  if (!moderate) [[unlikely]] {
    return times_power(value, ((index >> 4) + 2046) & 0xfff);
  }
  return real_of(bits_of(value) + (index >> 4 << 52));
}

template <std::same_as<exp2_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s bounded = clamp(x, -160, 160);
  const f64s offset = broadcast(shifter + 1023);
  const f64s shifted = add(bounded, offset);
  const f64s t = subtract(bounded, subtract(shifted, offset));
  const f64s power = with_exponent(bits_of(shifted));
  return fused(polynomial(exp2_estimate(), t), multiply(t, power), power);
}

/// The bits of a positive number, with an exponent field that goes on below 1 and wraps around.
SAMEBITS_LANEWISE u64s unbounded_bits(f64s a) noexcept {
  const u64s raised = bits_of(multiply(a, broadcast(0x1p52))) - 52 * binary64::hidden_bit;
  return select(is_small(a, 0x1p-1022), raised, bits_of(a));
}

/// The logarithm k ln(2) + ln((1 + s) / (1 - s)) + rest.
struct ratio_parts {
  f64s k;
  f64s s;
  f64s square;  // of s
  f64s rest;
};

/// The number with these unbounded bits is 2^k * m, with m within a factor of sqrt(2) of 1.
SAMEBITS_LANEWISE ratio_parts split_ratio(u64s bits) noexcept {
  const u64s raised = bits + (1100 * binary64::hidden_bit - root_half_bits);
  const f64s m = real_of((raised & (binary64::hidden_bit - 1)) + root_half_bits);
  const f64s f = subtract(m, broadcast(1.0));
  const f64s s = divide(f, add(m, broadcast(1.0)));
  const f64s error = residual(s, f, residual(s, broadcast(2.0), f));
  const f64s square = multiply(s, s);
  return {unbiased(raised >> 52, 1100), s, square, fused(subtract(square, s), error, error)};
}

/// start + factor * (ln((1 + s) / (1 - s)) + rest), by the `tail` that was made for that factor.
template <rounding Last>
SAMEBITS_LANEWISE f64s join_ratio(const ratio_parts& parts, f64s start, f64s rest, double factor,
                                  const table<double, 8>& tail) noexcept {
  const f64s curve = polynomial(tail, parts.square);
  const pair linear = fused_pair(parts.s, broadcast(2 * factor), start);
  return finish<Last>(
      {linear.high, fused(curve, parts.s, fused(rest, broadcast(factor), linear.low))});
}

template <rounding Last, int Base>
SAMEBITS_LANEWISE f64s in_base(const ratio_parts& parts) noexcept {
  if constexpr (Base == 2) {
    return join_ratio<Last>(parts, parts.k, parts.rest, inverse_ln2, log2_tail());
  } else {
    return join_ratio<Last>(parts, multiply(parts.k, broadcast(log10_coarse)),
                            fused(parts.k, broadcast(log10_rest), parts.rest), inverse_ln10,
                            log10_tail());
  }
}

template <rounding Last, int Base>
SAMEBITS_LANEWISE f64s logarithm(f64s x) noexcept {
  if (any_outside_log(x)) [[unlikely]] {
    return with_log_edges(in_base<Last, Base>(split_ratio(unbounded_bits(x))), x);
  }
  return in_base<Last, Base>(split_ratio(bits_of(x)));
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(log2_function /*f*/, f64s x) noexcept {
  return logarithm<Last, 2>(x);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(log10_function /*f*/, f64s x) noexcept {
  return logarithm<Last, 10>(x);
}

template <std::same_as<log2_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return multiply(estimate(log_function{}, x), broadcast(inverse_ln2));
}

template <std::same_as<log10_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return multiply(estimate(log_function{}, x), broadcast(inverse_ln10));
}
