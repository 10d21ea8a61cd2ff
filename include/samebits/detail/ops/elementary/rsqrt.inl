// The reciprocal square root.

template <std::same_as<rsqrt_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return divide(broadcast(1.0), square_root(x));
}

/// One Newton step from the estimate y. Its error is NaN where y is 0 or infinite, and y stands.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(rsqrt_function f, f64s x) noexcept {
  const f64s y = estimate(f, x);
  const pair root = fused_pair(x, y, f64s{});
  const f64s error = residual(root.low, y, residual(root.high, y, broadcast(1.0)));
  return select(is_small(error, 1), finish<Last>({y, multiply(multiply(y, broadcast(0.5)), error)}),
                y);
}
