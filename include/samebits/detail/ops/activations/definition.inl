// Each activation is x F(x), where F(x) + F(-x) is 1. All work on the tail F(-a) with a = |x|,
// which cancels nothing. These operations and their order are the definition, and must never
// change.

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

// From that factor e, the next two give the activation at -a without its sign, or the slope there.
// Both e and their results are lifted.

template <real T, std::size_t Ways>
SAMEBITS_LANEWISE void normal_tails(const vec<T> (&a)[Ways], vec<T> (&e)[Ways],
                                    bool is_slope) noexcept {
  constexpr auto peak = static_cast<T>(frozen::normal_peak);
  vec<T> p[Ways];
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    const vec<T> q = divide(a[way], add(a[way], broadcast(T{3})));
    p[way] = subtract(q, broadcast(T{0.5}));
    if (!is_slope) e[way] = multiply(q, e[way]);
  }
  horner<frozen::mills_polynomial<T>, T>(p);
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    if (is_slope) {
      p[way] = residual(a[way], broadcast(peak), divide(p[way], add(a[way], broadcast(T{3}))));
    }
    e[way] = multiply(e[way], p[way]);
  }
}

template <curve Curve, real T>
SAMEBITS_LANEWISE vec<T> logistic_tail(vec<T> a, vec<T> e, bool is_slope) noexcept {
  const vec<T> one = broadcast(T{1});
  const vec<T> bottom = fused_multiply_add(e, drop<T>(), one);
  if (!is_slope) return divide(multiply(a, e), bottom);
  vec<T> start = subtract(one, a);
  if constexpr (Curve == curve::gelu_tanh) {
    vec<T> steepness[] = {multiply(a, a)};
    horner<frozen::tanh_steepness<T>, T>(steepness);
    start = residual(a, steepness[0], one);
  }
  return divide(multiply(fused_multiply_add(e, drop<T>(), start), e), multiply(bottom, bottom));
}

/// The activation or its slope at x, from the tail at -|x|.
template <real T>
SAMEBITS_LANEWISE vec<T> from_tail(vec<T> x, vec<T> tail, bool is_slope) noexcept {
  constexpr bits_t<T> sign = float_format<T>::sign;
  const vec<T> minus_zero = real_of(broadcast(sign));
  const mask<T> is_negative = is_less(as<signed_lanes<T>>(bits_of(x)), 0);
  if (!is_slope) return residual(tail, drop<T>(), select(is_negative, minus_zero, x));
  return residual(tail, or_bits(drop<T>(), bits_of(x) & sign),
                  select(is_negative, minus_zero, broadcast(T{1})));
}

/// Replaces each of `x` by the activation or its slope there.
template <curve Curve, real T, std::size_t Ways>
SAMEBITS_LANEWISE void activate_lanes(vec<T> (&x)[Ways], bool is_slope) noexcept {
  vec<T> a[Ways];
  exponent<T> exponents[Ways];
  vec<T> e[Ways];
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    a[way] = at_most(and_bits(x[way], ~float_format<T>::sign), T{reach<Curve, T>});
    exponents[way] = exponent_of<T>(a[way], rate_at<Curve, T>(a[way]));
  }
  two_to<T>(exponents, e);
  if constexpr (Curve == curve::gelu) normal_tails<T>(a, e, is_slope);
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    if constexpr (Curve != curve::gelu) e[way] = logistic_tail<Curve, T>(a[way], e[way], is_slope);
    x[way] = from_tail<T>(x[way], e[way], is_slope);
  }
}

}  // namespace decay
