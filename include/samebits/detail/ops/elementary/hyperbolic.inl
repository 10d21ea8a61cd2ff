// sinh, cosh, asinh, acosh and atanh.

/// 2^(j/16) + weight * 2^(-j/16), for a weight that is a power of two up to 1, of either sign.
SAMEBITS_LANEWISE pair with_inverse(u64s j, f64s weight) noexcept {
  const pair sum = fused_pair(look_up(exp_inverse_high(), j), weight, look_up(exp_high(), j));
  return {sum.high,
          add(sum.low, fused(look_up(exp_inverse_low(), j), weight, look_up(exp_low(), j)))};
}

/// With |x| = c + r and c = (16 k + j) ln(2) / 16, both are f(c) cosh r + f'(c) sinh r.
template <rounding Last, bool Sine>
SAMEBITS_LANEWISE f64s hyperbolic(f64s x) noexcept {
  const f64s a = at_most(absolute(x), 711);
  const f64s offset = broadcast(shifter + 16 * 2045);
  const f64s shifted = fused(a, broadcast(16 * inverse_ln2), offset);
  const f64s n = subtract(shifted, offset);
  const f64s near = fused(n, broadcast(-ln2_high / 16), a);  // exact
  const f64s slip = multiply(n, broadcast(-ln2_low / 16));
  const f64s r = add(near, slip);
  const f64s square = multiply(r, r);
  const table<double, 6>& c = exp_tail();
  const f64s even = fused(fused(broadcast(c[4]), square, broadcast(c[2])), square, broadcast(c[0]));
  const f64s odd = fused(fused(broadcast(c[5]), square, broadcast(c[3])), square, broadcast(c[1]));
  const u64s index = bits_of(shifted);
  const u64s exponent = index >> 4 & 0xfff;                              // of 2^k / 2
  const f64s weight = power_beside_one(1023 + 2 * 2045 - 2 * exponent);  // 4^-k
  const pair value = with_inverse(index, Sine ? negated(weight) : weight);
  const pair slope = with_inverse(index, Sine ? weight : negated(weight));
  const pair linear = fused_pair(slope.high, near, value.high);
  const f64s small = fused(slope.high, slip, fused(slope.low, near, add(value.low, linear.low)));
  const f64s curve = fused(even, value.high, multiply(odd, multiply(slope.high, r)));
  return times_power(finish<Last>({linear.high, fused(curve, square, small)}), exponent);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(sinh_function /*f*/, f64s x) noexcept {
  return signed_like(hyperbolic<Last, true>(x), x);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(cosh_function /*f*/, f64s x) noexcept {
  return hyperbolic<Last, false>(x);
}

template <std::same_as<sinh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s t = estimate_exp<1, -1>(at_most(absolute(x), 110));
  const f64s half = multiply(t, broadcast(0.5));
  return signed_like(add(half, divide(half, add(t, broadcast(1.0)))), x);
}

template <std::same_as<cosh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s e = estimate_exp<1, 0>(at_most(absolute(x), 110));
  return fused(e, broadcast(0.5), divide(broadcast(0.5), e));
}

/// `extra` plus the natural logarithm of the number with these unbounded bits.
template <rounding Last>
SAMEBITS_LANEWISE f64s log_plus(u64s bits, f64s extra) noexcept {
  const ratio_parts parts = split_ratio(bits);
  return join_ratio<Last>(parts, multiply(parts.k, broadcast(ln2_coarse)),
                          add(fused(parts.k, broadcast(ln2_rest), extra), parts.rest), 1,
                          ln_tail());
}

/// sqrt(a^2 + 1) for the sine, and otherwise sqrt(a^2 - 1), which is NaN for every a below 1.
template <bool Sine>
SAMEBITS_LANEWISE f64s other_leg(f64s a) noexcept {
  return square_root(fused(Sine ? a : absolute(a), a, broadcast(Sine ? 1.0 : -1.0)));
}

/// ln(cosh + sinh), of which `a` is one. The other's error shows in cosh^2 - sinh^2 - 1.
template <rounding Last, bool Sine>
SAMEBITS_LANEWISE f64s area(f64s a) noexcept {
  const f64s root = other_leg<Sine>(a);
  const f64s cosh = Sine ? root : a;
  const f64s sinh = Sine ? a : root;
  const pair square = fused_pair(cosh, cosh, f64s{});
  const f64s excess = add(residual(sinh, sinh, subtract(square.high, broadcast(1.0))), square.low);
  const pair sum = ordered_sum(cosh, sinh);
  const f64s slope = multiply(root, broadcast(Sine ? -2.0 : 2.0));
  f64s extra = divide(fused(sum.low, slope, excess), multiply(slope, sum.high));
  u64s bits = bits_of(sum.high);
  constexpr auto least = __builtin_bit_cast(std::uint64_t, Sine ? 0x1p-27 : 1 + 0x1p-52);
  const mask<double> outside = is_at_least(bits_of(a) - least, as<std::uint64_t>(0x1p500) - least);
  const mask<double> huge = !is_small(a, 0x1p500);  // where the sum is 2 a, and may overflow
  if (any(outside)) [[unlikely]] {
    extra = select(outside, f64s{}, extra);
    bits = select(huge, bits_of(a) + binary64::hidden_bit, bits);
  }
  const f64s value = log_plus<Last>(bits, extra);
  if (any(outside)) [[unlikely]] {
    const f64s bounded = with_log_edges(value, select(huge, a, sum.high));
    return Sine ? select(is_small(a, 0x1p-27), a, bounded) : bounded;
  }
  return value;
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(asinh_function /*f*/, f64s x) noexcept {
  return signed_like(area<Last, true>(absolute(x)), x);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(acosh_function /*f*/, f64s x) noexcept {
  return area<Last, false>(x);
}

/// Half the logarithm of (1 + |x|) / (1 - |x|).
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(atanh_function /*f*/, f64s x) noexcept {
  const f64s a = at_most(absolute(x), 2);
  const f64s one = broadcast(1.0);
  const pair u = quotient(ordered_sum(one, a), ordered_sum(one, negated(a)));
  f64s value = multiply(log_plus<Last>(bits_of(u.high), divide(u.low, u.high)), broadcast(0.5));
  if (!all(is_small(x, 1))) [[unlikely]] {
    value = with_log_edges(value, u.high);
  }
  return select(is_small(x, 0x1p-27), x, signed_like(value, x));
}

/// Below 2^-12, where these logarithms would lose too many digits, both round to x.
SAMEBITS_LANEWISE f64s odd_estimate(f64s of_absolute, f64s x) noexcept {
  return select(is_small(x, 0x1p-12), x, signed_like(of_absolute, x));
}

template <std::same_as<asinh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return odd_estimate(estimate(log_function{}, add(absolute(x), other_leg<true>(x))), x);
}

template <std::same_as<acosh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate(log_function{}, add(x, other_leg<false>(x)));
}

template <std::same_as<atanh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s a = absolute(x);
  const f64s u = divide(add(a, broadcast(1.0)), subtract(broadcast(1.0), a));
  return odd_estimate(multiply(estimate(log_function{}, u), broadcast(0.5)), x);
}
