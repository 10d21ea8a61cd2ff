// asin, acos and atan, and the part of atan2 that atan shares.

/// The point (x, |y|), reflected to lie between the x axis and the diagonal.
struct folded_point {
  f64s rise;
  f64s run;    // at least `rise`, or NaN
  u64s steep;  // the sign bit, where the coordinates changed places
  u64s left;   // the sign bit of x
};

SAMEBITS_LANEWISE folded_point fold_point(f64s y, f64s x) noexcept {
  const u64s up = bits_of(absolute(y));
  const u64s across = bits_of(absolute(x));
  const u64s excess = across - up;
  const u64s swap = excess & (0 - (excess >> 63));
  return {real_of(up + swap), real_of(across - swap), excess & binary64::sign, sign_of(x)};
}

/// The angle of the point before it was folded. The slope is within a factor of 1.5 of c, which is
/// 1, 1/2 or 1/4, or it is below 0.19 and c is 0. Turning back by atan c leaves a slope r <= 0.2.
template <rounding Last>
SAMEBITS_LANEWISE f64s angle_of(const folded_point& p) noexcept {
  const u64s binades = (bits_of(p.run) - bits_of(p.rise) + binary64::hidden_bit / 2) >> 52;
  const u64s is_near = 0 - ((binades - 3) >> 63);
  const f64s c = real_of((binary64::one - (binades << 52)) & is_near);
  const u64s index = (((binades - 3) & is_near) + 3) | p.steep >> 61 | p.left >> 60;
  const pair across = fused_pair(c, p.rise, p.run);
  const f64s up = flip(residual(c, p.run, p.rise), p.steep ^ p.left);  // exact
  const f64s inverse = divide(broadcast(1.0), across.high);
  const f64s r = multiply(up, inverse);
  const f64s error = multiply(residual(r, across.low, residual(r, across.high, up)), inverse);
  const f64s square = multiply(r, r);
  const pair sum = ordered_sum(look_up(atan_high(), index), r);
  const f64s small = add(add(sum.low, look_up(atan_low(), index)), error);
  const f64s curve = residual(r, polynomial(atan_tail(), square), error);
  return finish<Last>({sum.high, residual(square, curve, small)});
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(atan_function /*f*/, f64s x) noexcept {
  return signed_like(angle_of<Last>(fold_point(at_most(absolute(x), 0x1p100), broadcast(1.0))), x);
}

/// `quarters` right angles, plus the arcsine of a = |x| where x is not `far` from 0, and its
/// arccosine 2 asin(sqrt((1 - a) / 2)) where it is. `sign` applies to either.
template <rounding Last>
SAMEBITS_LANEWISE f64s right_angles_and_arc(f64s quarters, u64s sign, mask<double> far,
                                            f64s a) noexcept {
  const f64s half_gap = residual(a, broadcast(0.5), broadcast(0.5));
  const f64s chord_squared = multiply(half_gap, broadcast(4.0));
  const f64s u = flip(select(far, square_root(chord_squared), a), sign);
  const f64s z = select(far, half_gap, multiply(a, a));
  // The small term keeps 0 / 0 away from a = 1.
  const f64s error =
      divide(residual(u, u, chord_squared), fused(u, broadcast(2.0), broadcast(0x1p-500)));
  const f64s high = fused(quarters, broadcast(pi_high / 2), u);
  const f64s low = subtract(u, residual(quarters, broadcast(pi_high / 2), high));
  const f64s small =
      add(fused(quarters, broadcast(pi_middle / 2), select(far, error, f64s{})), low);
  return finish<Last>({high, fused(polynomial(asin_tail(), z), multiply(u, z), small)});
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(asin_function /*f*/, f64s x) noexcept {
  const mask<double> far = !is_small(x, 0.5);
  const u64s sign = select(far, broadcast(binary64::sign), u64s{});
  const f64s quarters = select(far, broadcast(1.0), f64s{});
  return signed_like(right_angles_and_arc<Last>(quarters, sign, far, absolute(x)), x);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(acos_function /*f*/, f64s x) noexcept {
  const mask<double> far = !is_small(x, 0.5);
  const u64s sign = select(far, u64s{}, broadcast(binary64::sign)) ^ sign_of(x);
  const f64s quarters = select(far, real_of(sign_of(x) >> 1), broadcast(1.0));  // 2 has one bit
  return right_angles_and_arc<Last>(quarters, sign, far, absolute(x));
}

/// The angle of a point whose coordinates are floats, and not both 0 or both infinite.
SAMEBITS_LANEWISE f64s estimate_angle(const folded_point& p) noexcept {
  const f64s slope = divide(p.rise, p.run);
  const u64s quarters = (binary64::one & (0 - (p.steep >> 63))) | (p.left & ~p.steep) >> 1;
  return fused(polynomial(atan_estimate(), multiply(slope, slope)), flip(slope, p.steep ^ p.left),
               multiply(real_of(quarters), broadcast(pi_high / 2)));
}

template <std::same_as<atan_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return signed_like(estimate_angle(fold_point(x, broadcast(1.0))), x);
}

template <std::same_as<asin_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return multiply(polynomial(asin_estimate(), square_root(residual(x, x, broadcast(1.0)))), x);
}

template <std::same_as<acos_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  const f64s root = flip(square_root(residual(x, x, broadcast(1.0))), sign_of(x));
  return fused(polynomial(asin_estimate(), absolute(x)), root,
               multiply(real_of(sign_of(x) >> 1), broadcast(pi_high / 2)));
}
