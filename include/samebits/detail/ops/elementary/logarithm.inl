// log and log1p.

/// Whether any lane is not a positive normal number.
SAMEBITS_LANEWISE bool any_outside_log(f64s x) noexcept {
  return any(
      is_at_least(bits_of(x) - binary64::hidden_bit, binary64::infinity - binary64::hidden_bit));
}

/// `value` where x is positive and finite, and elsewhere the logarithm of x.
SAMEBITS_LANEWISE f64s with_log_edges(f64s value, f64s x) noexcept {
  const u64s bits = bits_of(x);
  u64s result = select(is_below(bits, binary64::infinity), bits_of(value), bits);
  result = select(is_below(bits, 0), broadcast(binary64::nan), result);
  return real_of(select(is_below(bits_of(absolute(x)), 1),
                        broadcast(binary64::infinity | binary64::sign), result));
}

/// An exponent field as a number, less `bias`.
SAMEBITS_LANEWISE f64s unbiased(u64s field, double bias) noexcept {
  return subtract(real_of(field | as<std::uint64_t>(shifter)), broadcast(shifter + bias));
}

/// ln x = start + rest + ln(1 + r).
struct log_parts {
  f64s start;
  f64s rest;
  f64s r;
};

/// x * 2^shift = 2^k * (1 + r) / c, with c from the table. Both `start` and `r` are exact.
SAMEBITS_LANEWISE log_parts split_log(f64s x, f64s shift) noexcept {
  const u64s index = (bits_of(x) + (binary64::hidden_bit >> 5)) >> 48;
  const u64s field = index >> 4;
  const f64s k = add(unbiased(field, 1023), shift);
  const f64s m = real_of(bits_of(x) + binary64::one - (field << 52));
  return {fused(k, broadcast(ln2_coarse), look_up(log_coarse(), index)),
          fused(k, broadcast(ln2_rest), look_up(log_rest(), index)),
          fused(m, look_up(log_inverse(), index), broadcast(-1.0))};
}

template <rounding Last>
SAMEBITS_LANEWISE f64s join_log(const log_parts& parts) noexcept {
  const pair sum = ordered_sum(parts.start, parts.r);
  const f64s square = multiply(parts.r, parts.r);
  const f64s tail = polynomial(log_tail(), parts.r, square);
  return finish<Last>({sum.high, fused(tail, square, add(sum.low, parts.rest))});
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(log_function /*f*/, f64s x) noexcept {
  if (any_outside_log(x)) [[unlikely]] {
    const mask<double> subnormal = is_small(x, 0x1p-1022);
    const f64s normal = select(subnormal, multiply(x, broadcast(0x1p52)), x);
    const f64s shift = select(subnormal, broadcast(-52.0), f64s{});
    return with_log_edges(join_log<Last>(split_log(normal, shift)), x);
  }
  return join_log<Last>(split_log(x, f64s{}));
}

/// ln(u + e) = ln u + e / u. Near 0, where the table gives c = 1, x itself is r.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(log1p_function /*f*/, f64s x) noexcept {
  const pair u = exact_sum(broadcast(1.0), x);
  log_parts parts = split_log(u.high, f64s{});
  const mask<double> near_zero = is_small(x, 0x1p-7);
  parts.r = select(near_zero, x, parts.r);
  parts.rest = select(near_zero, f64s{}, add(parts.rest, divide(u.low, u.high)));
  const f64s value = signed_like(join_log<Last>(parts), x);
  if (any_outside_log(u.high)) [[unlikely]] {
    return with_log_edges(value, u.high);
  }
  return value;
}

/// ln u, where u = 2^k * m is x or 1 + x, and m is within a factor of sqrt(2) of 1.
template <bool PlusOne>
SAMEBITS_LANEWISE f64s estimate_log(f64s x) noexcept {
  const f64s u = PlusOne ? add(x, broadcast(1.0)) : x;
  const u64s field = (bits_of(u) + (binary64::one - root_half_bits)) >> 52;
  const f64s power = with_exponent(field);
  const f64s above = subtract(x, PlusOne ? subtract(power, broadcast(1.0)) : power);
  const f64s s = divide(above, add(u, power));  // (m - 1) / (m + 1)
  f64s value = fused(polynomial(log_estimate(), multiply(s, s)), s,
                     multiply(unbiased(field, 1023), broadcast(ln2_high)));
  if constexpr (PlusOne) value = signed_like(value, x);
  if (any_outside_log(u)) [[unlikely]] {
    return with_log_edges(value, u);
  }
  return value;
}

template <std::same_as<log_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate_log<false>(x);
}

template <std::same_as<log1p_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate_log<true>(x);
}
