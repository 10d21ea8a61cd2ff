// The reciprocal square root.

/// One Newton step from the estimate y. Its error is NaN where y is 0 or infinite, and y stands.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(rsqrt_function /*f*/, f64s x) noexcept {
  const f64s y = divide(broadcast(1.0), square_root(x));
  const pair root = fused_pair(x, y, f64s{});
  const f64s error = residual(root.low, y, residual(root.high, y, broadcast(1.0)));
  const f64s value = finish<Last>({y, multiply(multiply(y, broadcast(0.5)), error)});
  const mask<double> ordinary = is_small(error, 1);
  if (!has_lanes && all(ordinary)) [[likely]] {
    return value;
  }
  return select(ordinary, value, y);
}

/// A float needs no estimate in double. With e = 1 - x y^2, the step y (1 + e/2 + 3 e^2/8) happens
/// to round correctly for every x that is positive and finite. For the others it gives NaN.
template <std::same_as<f32s> Floats>
SAMEBITS_LANEWISE Floats refined_rsqrt(Floats x, Floats y) noexcept {
  const Floats root = multiply(x, y);
  const Floats e = fused(residual(x, y, root), y, residual(root, y, broadcast(1.0F)));
  return fused(fused(e, broadcast(0.375F), broadcast(0.5F)), multiply(y, e), y);
}

template <std::same_as<f32s> Floats>
SAMEBITS_LANEWISE Floats rough_rsqrt(Floats x) noexcept {
  return divide(broadcast(1.0F), square_root(x));
}
