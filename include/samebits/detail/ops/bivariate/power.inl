// pow.

/// ln x to 2^-65 of itself, for x from 2^-800 to 2^800 whose exponent field has that `bias`. With c
/// as x rounded to 5 bits, ln(x / c) is 2 atanh(u / 2), where u = 2 (x - c) / (x + c).
SAMEBITS_LANEWISE pair precise_log(f64s x, double bias) noexcept {
  const u64s index = (bits_of(x) + (binary64::hidden_bit >> 5)) >> 48;
  const f64s c = real_of(index << 48);
  const f64s inverse = divide(broadcast(2.0), add(x, c));
  const f64s gap = subtract(x, c);  // exact, like the inner residual
  const f64s u = multiply(gap, inverse);
  const f64s error =
      multiply(residual(u, multiply(gap, broadcast(0.5)), residual(u, c, gap)), inverse);
  const f64s k = unbiased(index >> 4, bias);
  const pair sum =
      ordered_sum(fused(k, broadcast(ln2_coarse), look_up(pow_log_coarse(), index)), u);
  const f64s rest = add(fused(k, broadcast(ln2_rest), look_up(pow_log_rest(), index)), sum.low);
  const f64s square = multiply(u, u);
  const f64s curve = fused(polynomial(pow_log_tail(), square), u, multiply(error, broadcast(0.25)));
  return ordered_sum(sum.high, fused(curve, square, add(rest, error)));
}

inline constexpr double step_offset = shifter + 16 * 1023;

/// The number digits * 2^floor(n / 16), where `steps` is n + step_offset.
struct power_parts {
  f64s digits;
  f64s steps;
};

/// Where the power of two is not from 2^low to below 2^high. That includes NaN.
SAMEBITS_LANEWISE mask<double> is_beyond(const power_parts& parts, int low, int high) noexcept {
  return is_outside(parts.steps, step_offset + 16 * low, step_offset + 16 * high);
}

/// e^(y * log) to 2^-56 of itself, if that is from 2^-1100 to 2^1100.
SAMEBITS_LANEWISE power_parts exponential_of(pair log, f64s y) noexcept {
  const f64s offset = broadcast(step_offset);
  const f64s shifted = fused(multiply(y, broadcast(16 * inverse_ln2)), log.high, offset);
  const f64s n = subtract(shifted, offset);
  const f64s r = add(fused(y, log.high, multiply(n, broadcast(-pow_step_coarse))),
                     fused(y, log.low, multiply(n, broadcast(-pow_step_rest))));
  const u64s steps = bits_of(shifted);
  const f64s base = look_up(exp_high(), steps);
  const f64s square = multiply(r, r);
  const f64s growth = fused(polynomial(exp_tail(), r), square, r);
  return {add(fused(growth, base, look_up(exp_low(), steps)), base), shifted};
}

/// log2 |x| of a float, to 2^-44 of itself. One lane has float_power.hpp instead.
SAMEBITS_LANEWISE f64s estimate_log2(f64s x) noexcept {
  const u64s shifted = bits_of(absolute(x)) + (binary64::one - root_half_bits);
  const f64s m = real_of(shifted % binary64::hidden_bit + root_half_bits);
  const f64s s = divide(subtract(m, broadcast(1.0)), add(m, broadcast(1.0)));
  return fused(polynomial(pow_lanes_log(), multiply(s, s)), s, unbiased(shifted >> 52, 1023));
}

/// 2^(y * log). The product is below 128, so its error adds at most 2^-37.5 to the polynomial's.
SAMEBITS_LANEWISE attempt estimate_power(f64s log, f64s y) noexcept {
  constexpr double offset = shifter + 1023;
  const f64s shifted = fused(y, log, broadcast(offset));
  const f64s t = fused(y, log, subtract(broadcast(offset), shifted));
  const f64s value = multiply(polynomial(pow_lanes_exp(), t), with_exponent(bits_of(shifted)));
  return {value, is_outside(shifted, offset - 125, offset + 128) | is_near_tie(value)};
}

/// x^y from the attempt at |x|^y. Where x is 0, that may be anything.
SAMEBITS_LANEWISE attempt with_sign_and_zero(attempt power, f64s x, f64s y) noexcept {
  if (!any(is_outside(x, 0x1p-800, 0x1p800))) [[likely]] {
    return power;
  }
  const mask<double> zero =
      is_equal(bits_of(x) << 1, 0) & is_less(bits_of(y) - 1, binary64::infinity);
  const f64s size = absolute(y);
  const f64s shifted = add(size, broadcast(0x1p52));
  const mask<double> whole = is_below(bits_of(size), as<std::uint64_t>(0x1p52)) &
                             is_equal(bits_of(size), bits_of(subtract(shifted, broadcast(0x1p52))));
  const mask<double> unsure = power.doubtful | is_outside(absolute(x), 0x1p-800, 0x1p800);
  return {flip(select(zero, f64s{}, power.value), bits_of(shifted) << 63 & sign_of(x)),
          (unsure & !zero) | (is_below(bits_of(x), 0) & !whole)};
}

/// Squares and square roots are one operation. In one lane, the caller takes them first. For a
/// float, `log` is `estimate_log2(x)`.
template <real T>
SAMEBITS_LANEWISE attempt attempt_power(f64s x, f64s y, [[maybe_unused]] f64s log) noexcept {
  mask<double> simple{};
  if constexpr (has_lanes) {
    simple = is_equal(y, 2.0) | is_equal(y, 0.5);
    if (any(simple)) [[unlikely]] {
      if (all(is_equal(y, 2.0))) return {multiply(x, x), is_unordered(x, x)};
      if (all(is_equal(y, 0.5)))
        return {square_root(x), is_greater(bits_of(x), binary64::infinity)};
    }
  }
  if constexpr (std::same_as<T, float>) {
    return with_sign_and_zero(estimate_power(log, y), x, y);
  } else {
    f64s size = x;
    if (any(is_outside(x, 0x1p-800, 0x1p800))) [[unlikely]] {
      size = select(is_equal(bits_of(x) << 1, 0), broadcast(1.0), absolute(x));  // no 0 / 0
    }
    const power_parts parts = exponential_of(precise_log(size, 1023), y);
    const f64s value = multiply(parts.digits, with_exponent(bits_of(parts.steps) >> 4));
    const attempt power = with_sign_and_zero({value, is_beyond(parts, -1021, 1024)}, x, y);
    return {power.value, power.doubtful | simple};
  }
}

template <std::same_as<double> T>
SAMEBITS_LANEWISE attempt attempt_at(pow_function /*f*/, f64s x, f64s y) noexcept {
  return attempt_power<T>(x, y, f64s{});
}
