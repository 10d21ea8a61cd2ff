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
  f64s rest;
};

/// The number with these unbounded bits is 2^k * m, with m within a factor of sqrt(2) of 1.
SAMEBITS_LANEWISE ratio_parts split_ratio(u64s bits) noexcept {
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
  const u64s raised = bits + (1100 * binary64::hidden_bit - root_half);
  const f64s m = real_of((raised & (binary64::hidden_bit - 1)) + root_half);
  const f64s f = subtract(m, broadcast(1.0));
  const f64s s = divide(f, add(m, broadcast(1.0)));
  const f64s error = residual(s, f, residual(s, broadcast(2.0), f));
  return {unbiased(raised >> 52, 1100), s, fused(subtract(multiply(s, s), s), error, error)};
}

/// start + factor * (ln((1 + s) / (1 - s)) + rest), by the `tail` that was made for that factor.
template <rounding Last>
SAMEBITS_LANEWISE f64s join_ratio(f64s start, f64s s, f64s rest, double factor,
                                  const table<double, 8>& tail) noexcept {
  const pair linear = fused_pair(s, broadcast(2 * factor), start);
  return finish<Last>({linear.high, fused(polynomial(tail, multiply(s, s)), s,
                                          fused(rest, broadcast(factor), linear.low))});
}

template <rounding Last, int Base>
SAMEBITS_LANEWISE f64s logarithm(f64s x) noexcept {
  const bool outside = any_outside_log(x);
  u64s bits = bits_of(x);
  if (outside) [[unlikely]] {
    bits = unbounded_bits(x);
  }
  const auto [k, s, rest] = split_ratio(bits);
  const f64s value = Base == 2 ? join_ratio<Last>(k, s, rest, inverse_ln2, log2_tail())
                               : join_ratio<Last>(multiply(k, broadcast(log10_coarse)), s,
                                                  fused(k, broadcast(log10_rest), rest),
                                                  inverse_ln10, log10_tail());
  if (outside) [[unlikely]] {
    return with_log_edges(value, x);
  }
  return value;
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
