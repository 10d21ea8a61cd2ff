// The complementary error function. With a = |x|, it is g(a) e^(-a^2) or 2 less that.

/// g(a), by one of 16 polynomials. Its centre is where a + 2 is rounded to three bits.
SAMEBITS_LANEWISE pair scaled_erfc(f64s a) noexcept {
  constexpr std::size_t terms = sizeof(erfc_tails()) / sizeof(double) / 16;
  const f64s two = broadcast(2.0);
  const u64s piece = (bits_of(add(a, two)) + (binary64::hidden_bit >> 3)) >> 50;
  const f64s d = subtract(a, subtract(real_of(piece << 50), two));
  f64s tail = look_up(erfc_tails() + 16 * (terms - 1), piece);
  SAMEBITS_UNROLL
  for (std::size_t done = 1; done < terms; ++done) {
    tail = fused(tail, d, look_up(erfc_tails() + 16 * (terms - 1 - done), piece));
  }
  const pair linear =
      fused_pair(look_up(erfc_slope_high(), piece), d, look_up(erfc_value_high(), piece));
  return ordered_sum(linear.high, fused(fused(tail, d, look_up(erfc_slope_low(), piece)), d,
                                        add(linear.low, look_up(erfc_value_low(), piece))));
}

/// 2 where x's sign bit is set, and otherwise 0: the only bit of 2 is the next one.
SAMEBITS_LANEWISE f64s two_if_negative(f64s x) noexcept { return real_of(sign_of(x) >> 1); }

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(erfc_function /*f*/, f64s x) noexcept {
  const f64s a = at_most(absolute(x), 27.5);
  const pair power = fused_pair(negated(a), a, f64s{});
  const exp_parts parts = split_exp<true>(power.high);
  const pair linear = fused_pair(parts.base, parts.r, parts.base);
  const pair e = ordered_sum(linear.high, add(linear.low, parts.rest));
  // The factor 2^k comes before the subtraction from 2, or else after the rounding.
  const u64s before = (parts.exponent - 2046) & (0 - (bits_of(x) >> 63));
  const f64s weight = flip(power_beside_one(before + 1023), sign_of(x));
  const f64s high = multiply(e.high, weight);
  const f64s low = multiply(fused(power.low, e.high, e.low), weight);
  const pair value =
      plus_product({two_if_negative(x), broadcast(0.0)}, {high, low}, scaled_erfc(a));
  return times_power(finish<Last>(value), parts.exponent - before);
}

template <std::same_as<erfc_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s a = at_most(absolute(x), 10.25);
  const f64s y = divide(broadcast(1.0), add(a, broadcast(4.0)));
  const f64s factor = multiply(estimate_exp<-1, 0>(multiply(a, a)), flip(y, sign_of(x)));
  return fused(polynomial(erfc_estimate(), subtract(y, broadcast(5.0 / 32))), factor,
               two_if_negative(x));
}
