// The error function.

/// One of 16 polynomials, around the multiple of 25/64 that is nearest to |x|.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(erf_function /*f*/, f64s x) noexcept {
  constexpr std::size_t terms = sizeof(erf_tails()) / sizeof(double) / 16;
  const f64s a = scaled_if_tiny(at_most(absolute(x), 6), x, 0x1p200);
  const f64s shifted = fused(a, broadcast(0x1.47ae147ae147bp1), broadcast(shifter));  // 64/25
  const u64s piece = bits_of(shifted);
  const f64s d = fused(subtract(shifted, broadcast(shifter)), broadcast(-25.0 / 64), a);  // exact
  f64s tail = look_up(erf_tails() + 16 * (terms - 1), piece);
  SAMEBITS_UNROLL
  for (std::size_t done = 1; done < terms; ++done) {
    tail = fused(tail, d, look_up(erf_tails() + 16 * (terms - 1 - done), piece));
  }
  const pair linear =
      fused_pair(look_up(erf_slope_high(), piece), d, look_up(erf_value_high(), piece));
  const f64s low = fused(fused(tail, d, look_up(erf_slope_low(), piece)), d,
                         add(linear.low, look_up(erf_value_low(), piece)));
  return signed_like(scaled_if_tiny(finish<Last>({linear.high, low}), x, 0x1p-200), x);
}

template <std::same_as<erf_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s a = clamp(x, -3.9375, 3.9375);
  return multiply(polynomial(erf_estimate(), fused(a, a, broadcast(-8.0))), a);
}
