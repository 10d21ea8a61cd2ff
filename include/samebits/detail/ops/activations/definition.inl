// Each activation is x F(x), where F(x) + F(-x) is 1. All work on the tail F(-a) with a = |x|,
// which cancels nothing. These operations and their order are the definition, which
// docs/specification.md spells out, and must never change.

namespace decay {

/// From here on, the activation and its slope at -a round to 0.
template <curve Curve, real T>
inline constexpr int reach = Curve == curve::silu   ? limit<T>
                             : Curve == curve::gelu ? (sizeof(T) == 4 ? 15 : 39)
                                                    : (sizeof(T) == 4 ? 11 : 22);

/// The tail has the factor 2^(-a * rate). An error in the rate grows a hundredfold there.
template <curve Curve, real T>
SAMEBITS_LANEWISE split<T> rate_at([[maybe_unused]] vec<T> a) noexcept {
  if constexpr (Curve == curve::silu) {
    return constant<frozen::unit_rate<T>, T>();
  } else if constexpr (Curve == curve::gelu) {
    const split<T> c = constant<frozen::normal_rate<T>, T>();
    const vec<T> high = multiply(a, c.high);
    return {high, fused_multiply_add(a, c.excess, residual(a, c.high, high))};
  } else {
    const split<T> b = constant<frozen::linear_rate<T>, T>();
    const split<T> c = constant<frozen::cubic_rate<T>, T>();
    const vec<T> square = multiply(a, a);
    const vec<T> high = fused_multiply_add(square, c.high, b.high);
    const vec<T> lost = residual(square, c.high, subtract(high, b.high));
    const vec<T> small =
        fused_multiply_add(residual(a, a, square), c.high, fused(square, c.excess, b.excess));
    return {high, add(lost, small)};
  }
}

/// The activation at -a without its sign, or the slope there, times 2^lift.
template <curve Curve, real T>
SAMEBITS_LANEWISE vec<T> lifted_tail(vec<T> a, bool is_slope) noexcept {
  const vec<T> e = two_to<T>(exponent_of<T>(a, rate_at<Curve, T>(a)));
  if constexpr (Curve == curve::gelu) {
    constexpr auto peak = static_cast<T>(frozen::normal_peak);
    const vec<T> bottom = add(a, broadcast(T{3}));
    const vec<T> q = divide(a, bottom);
    const vec<T> p = horner<frozen::mills_polynomial<T>, T>(subtract(q, broadcast(T{0.5})));
    return is_slope ? multiply(residual(a, broadcast(peak), divide(p, bottom)), e)
                    : multiply(multiply(q, e), p);
  } else {
    const vec<T> one = broadcast(T{1});
    const vec<T> bottom = fused_multiply_add(e, drop<T>(), one);
    if (!is_slope) return divide(multiply(a, e), bottom);
    const vec<T> start =
        Curve == curve::silu
            ? subtract(one, a)
            : residual(a, horner<frozen::tanh_steepness<T>, T>(multiply(a, a)), one);
    return divide(multiply(fused_multiply_add(e, drop<T>(), start), e), multiply(bottom, bottom));
  }
}

template <curve Curve, real T>
SAMEBITS_LANEWISE vec<T> activated(vec<T> x, bool is_slope) noexcept {
  if constexpr (Curve == curve::identity) {
    return x;
  } else {
    constexpr bits_t<T> sign = float_format<T>::sign;
    const vec<T> tail =
        lifted_tail<Curve, T>(at_most(and_bits(x, ~sign), T{reach<Curve, T>}), is_slope);
    const vec<T> minus_zero = real_of(broadcast(sign));
    const mask<T> is_negative = is_less(as<signed_lanes<T>>(bits_of(x)), 0);
    if (!is_slope) return residual(tail, drop<T>(), select(is_negative, minus_zero, x));
    return residual(tail, or_bits(drop<T>(), bits_of(x) & sign),
                    select(is_negative, minus_zero, broadcast(T{1})));
  }
}

}  // namespace decay
