// The tangent.

/// a + b * t, where a is 0 or at least about twice the product.
SAMEBITS_LANEWISE pair plus_product(pair a, pair b, pair t) noexcept {
  const pair sum = fused_pair(b.high, t.high, a.high);
  return {sum.high, add(fused(t.low, b.high, fused(b.low, t.high, a.low)), sum.low)};
}

/// (s + c t) / (c - s t), where s and c are the sine and cosine of the steps, and t = tan r.
template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(tan_function /*f*/, f64s x) noexcept {
  const auto [steps, r] = reduce_radians(absolute(x));
  const f64s square = multiply(r.high, r.high);
  const f64s curve = fused(polynomial(tan_tail(), square), r.high, r.low);
  const pair t = ordered_sum(r.high, fused(curve, square, r.low));
  const pair s{look_up(sin_high(), steps), look_up(sin_low(), steps)};
  const pair c{look_up(cos_high(), steps), look_up(cos_low(), steps)};
  const pair run = plus_product(c, {negated(s.high), negated(s.low)}, t);
  return flip(finish<Last>(quotient(plus_product(s, c, t), run)), sign_of(x));
}

template <std::same_as<tan_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return divide(estimate(sin_function{}, x), estimate(cos_function{}, x));
}
