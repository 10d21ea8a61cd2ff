// exp, expm1, tanh and sigmoid.

/// e^x = 2^k * (base * (1 + r) + rest).
struct exp_parts {
  u64s exponent;  // k + 2046
  f64s base;
  f64s r;
  f64s rest;
};

/// x = (16 k + j) ln(2) / 16 + r. If not `Precise`, r's rounding error is left out of the rest. If
/// `Scaled`, the base and the rest come times 2^k, which must be far from underflow.
template <bool Precise, bool Scaled = false>
SAMEBITS_LANEWISE exp_parts split_exp(f64s x) noexcept {
  const f64s offset = broadcast(shifter + 16 * 2046);
  const f64s shifted = fused(x, broadcast(16 * inverse_ln2), offset);
  const f64s n = subtract(shifted, offset);
  const f64s near = fused(n, broadcast(-ln2_high / 16), x);  // exact
  const f64s r = fused(n, broadcast(-ln2_low / 16), near);
  const f64s square = multiply(r, r);
  const f64s tail = polynomial(exp_tail(), r, square);
  const f64s beyond =
      Precise ? fused(tail, square, fused(n, broadcast(-ln2_low / 16), subtract(near, r)))
              : multiply(tail, square);
  const u64s index = bits_of(shifted);
  f64s base = look_up(exp_high(), index);
  f64s low = look_up(exp_low(), index);
  if constexpr (Scaled) {
    const f64s power = with_exponent((index >> 4) - 1023);
    base = multiply(power, base);
    low = multiply(power, low);
  }
  return {index >> 4 & 0xfff, base, r, fused(beyond, base, Precise ? fused(low, r, low) : low)};
}

/// v * 2^k, in two steps where 2^k itself may be out of range. If k < -1, |v| is over 2^-400.
SAMEBITS_LANEWISE f64s times_power(f64s v, u64s exponent) noexcept {
  if (!has_lanes && all(is_less(exponent - 1024, 2046))) [[likely]] {
    return multiply(v, with_exponent(exponent - 1023));
  }
  const u64s half = exponent >> 1;
  return multiply(multiply(v, with_exponent(half)), with_exponent(exponent - half));
}

/// 2^k for k + 1023, but at least 2^-200, below which it makes no difference beside 1.
SAMEBITS_LANEWISE f64s power_beside_one(u64s biased) noexcept {
  return with_exponent(
      as<u64s>(greater(as<signed_lanes<double>>(biased), broadcast(std::int64_t{823}))));
}

/// (e^x - 1) / 2^k.
SAMEBITS_LANEWISE pair less_one(const exp_parts& e) noexcept {
  const pair start = exact_sum(e.base, negated(power_beside_one(2046 + 1023 - e.exponent)));
  const pair sum = fused_pair(e.base, e.r, start.high);
  return {sum.high, add(add(sum.low, start.low), e.rest)};
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(exp_function /*f*/, f64s x) noexcept {
  const exp_parts e = split_exp<false>(clamp(x, -750, 710));
  return times_power(finish<Last>({e.base, fused(e.r, e.base, e.rest)}), e.exponent);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(expm1_function /*f*/, f64s x) noexcept {
  const exp_parts e = split_exp<true>(clamp(x, -40, 710));
  return signed_like(times_power(finish<Last>(less_one(e)), e.exponent), x);
}

/// tanh |x| = t / (t + 2) with t = e^|2x| - 1, here both over 2^k.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(tanh_function /*f*/, f64s x) noexcept {
  const f64s a = at_most(absolute(x), 20);
  const exp_parts e = split_exp<true>(add(a, a));
  const pair loose = less_one(e);
  const pair t = ordered_sum(loose.high, loose.low);
  const pair sum = exact_sum(t.high, with_exponent(2046 + 1024 - e.exponent));
  return signed_like(finish<Last>(quotient(t, {sum.high, add(sum.low, t.low)})), x);
}

/// With e = e^-|x|, it is 1 / (1 + e) for positive x and e / (1 + e) for negative x. If x is `Near`
/// to 0, scaling by 2^k is exact at any point, and is quickest at the start.
template <rounding Last, bool Near>
SAMEBITS_LANEWISE f64s logistic(f64s x) noexcept {
  const f64s minus = or_bits(Near ? x : clamp(x, -750, 750), binary64::sign);
  const exp_parts parts = split_exp<true, Near>(minus);
  const pair linear = fused_pair(parts.base, parts.r, parts.base);
  const pair e = ordered_sum(linear.high, add(linear.low, parts.rest));
  const f64s power = power_beside_one(parts.exponent - 1023);
  const pair sum = ordered_sum(broadcast(1.0), Near ? e.high : multiply(e.high, power));
  const pair bottom{sum.high, Near ? add(e.low, sum.low) : fused(e.low, power, sum.low)};
  const mask<double> negative = is_below(bits_of(x), 0);
  const pair top{select(negative, e.high, broadcast(1.0)), select(negative, e.low, f64s{})};
  const f64s value = finish<Last>(quotient(top, bottom));
  if constexpr (Near) {
    return value;
  } else {
    return times_power(value, select(negative, parts.exponent, broadcast(std::uint64_t{2046})));
  }
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(sigmoid_function /*f*/, f64s x) noexcept {
  if (is_usual<sigmoid_function>(x)) [[likely]] {
    return logistic<Last, true>(x);
  }
  return logistic<Last, false>(x);
}

/// e^(scale * x) + shift, where the exponent is within about 110 of 0.
template <int Scale, int Shift>
SAMEBITS_LANEWISE f64s estimate_exp(f64s x) noexcept {
  const f64s offset = broadcast(shifter + 1023);
  const f64s factor = broadcast(Scale * inverse_ln2);
  const f64s shifted = fused(x, factor, offset);
  const f64s t = fused(x, factor, subtract(offset, shifted));
  const f64s power = with_exponent(bits_of(shifted));
  return fused(polynomial(exp2_estimate(), t), multiply(t, power),
               Shift == 0 ? power : add(power, broadcast(double{Shift})));
}

template <std::same_as<exp_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate_exp<1, 0>(clamp(x, -110, 110));
}

template <std::same_as<expm1_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return signed_like(estimate_exp<1, -1>(clamp(x, -110, 110)), x);
}

template <std::same_as<tanh_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s t = estimate_exp<2, -1>(at_most(absolute(x), 20));
  return signed_like(divide(t, add(t, broadcast(2.0))), x);
}

template <std::same_as<sigmoid_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return divide(broadcast(1.0), estimate_exp<-1, 1>(clamp(x, -110, 110)));
}
