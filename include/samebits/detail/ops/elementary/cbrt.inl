// The cube root. |x| is m * 8^q with m from 1/2 to below 4, and only m decides the digits.

struct cube_parts {
  u64s exponent;  // q, in the place of an exponent field
  f64s m;
  f64s root;            // of m, within 2^-44
  f64s inverse_square;  // of that root, within 2^-14
};

/// From r near m^(-1/3) and e = 1 - m r^3, the root is m r^2 (1 - e)^(-2/3).
SAMEBITS_LANEWISE cube_parts split_cube(u64s unbounded) noexcept {
  const f64s k = unbiased((unbounded + 64 * binary64::hidden_bit) >> 52, 1023 + 64);
  const f64s shifted = fused(k, broadcast(1.0 / 3), broadcast(shifter));
  const f64s i = residual(subtract(shifted, broadcast(shifter)), broadcast(3.0), k);
  const u64s exponent = bits_of(shifted) << 52;
  const f64s m = real_of(unbounded - 3 * exponent);
  const f64s f = real_of((unbounded & (binary64::hidden_bit - 1)) | binary64::one);
  const f64s step = fused(fused(i, broadcast(cbrt_even), broadcast(cbrt_odd)), i, broadcast(1.0));
  const f64s r = multiply(polynomial(cbrt_start(), f), step);
  const f64s square = multiply(r, r);
  const f64s rough = multiply(m, square);
  const f64s e = residual(rough, r, broadcast(1.0));
  const f64s series = fused(e, broadcast(5.0 / 9), broadcast(2.0 / 3));
  return {exponent, m, fused(series, multiply(rough, e), rough), square};
}

/// x's cube root from that of m, where `outside` says that some x is not normal.
SAMEBITS_LANEWISE f64s join_cube(f64s root, u64s exponent, f64s x, bool outside) noexcept {
  const f64s value = real_of(bits_of(root) + exponent + sign_of(x));
  if (outside) [[unlikely]] {
    return select(is_less(bits_of(absolute(x)) - 1, binary64::infinity - 1), value, x);
  }
  return value;
}

/// One Newton step, with an exact residual.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(cbrt_function /*f*/, f64s x) noexcept {
  const f64s a = absolute(x);
  const bool outside = any_outside_log(a);
  u64s bits = bits_of(a);
  if (outside) [[unlikely]] {
    bits = unbounded_bits(a);
  }
  const auto [exponent, m, y, inverse_square] = split_cube(bits);
  const pair square = fused_pair(y, y, f64s{});
  const f64s error = residual(square.low, y, residual(square.high, y, m));
  const f64s step = multiply(error, multiply(inverse_square, broadcast(1.0 / 3)));
  return join_cube(finish<Last>({y, step}), exponent, x, outside);
}

template <std::same_as<cbrt_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const cube_parts parts = split_cube(bits_of(absolute(x)));
  return join_cube(parts.root, parts.exponent, x, any_outside_log(absolute(x)));
}
