// These operations and their order are the definition, which docs/specification.md spells out. The
// callers apply exp, log and log1p, since those are quicker over an array.

namespace loss {

template <real T>
SAMEBITS_LANEWISE vec<T> negated(vec<T> x) noexcept {
  return xor_bits(x, float_format<T>::sign);
}

template <real T>
SAMEBITS_LANEWISE vec<T> magnitude(vec<T> x) noexcept {
  return and_bits(x, ~float_format<T>::sign);
}

template <real T>
SAMEBITS_LANEWISE vec<T> unless(mask<T> where, vec<T> x) noexcept {
  return select(where, real_of(vec<bits_t<T>>{}), x);
}

/// The product, but +0 for no weight on an infinite cost.
template <real T>
SAMEBITS_LANEWISE vec<T> weighted(vec<T> weight, vec<T> cost) noexcept {
  return unless<T>(is_equal(bits_of(magnitude<T>(weight)), 0) &
                       is_equal(bits_of(magnitude<T>(cost)), float_format<T>::infinity),
                   multiply(weight, cost));
}

/// How much a class counts in its row.
template <real T>
SAMEBITS_LANEWISE vec<T> part(vec<T> target, vec<T> weight, vec<T> kept, vec<T> spread) noexcept {
  return multiply(weight, add(multiply(target, kept), spread));
}

template <real T>
SAMEBITS_LANEWISE vec<T> of_class(vec<T> part, vec<T> log) noexcept {
  return weighted<T>(part, negated<T>(log));
}

template <real T>
SAMEBITS_LANEWISE vec<T> class_slope(vec<T> share, vec<T> all_parts, vec<T> part,
                                     vec<T> factor) noexcept {
  return multiply(subtract(multiply(share, all_parts), part), factor);
}

template <real T>
struct binary_case {
  vec<T> x;
  vec<T> target;
  vec<T> weight;
  vec<T> positive_weight;
};

/// From what the answers 0 and 1 would each cost.
template <real T>
SAMEBITS_LANEWISE vec<T> of_costs(binary_case<T> c, vec<T> of_zero, vec<T> of_one,
                                  vec<T> zoom) noexcept {
  return weighted<T>(
      c.weight, add(weighted<T>(subtract(broadcast(T{1}), c.target), multiply(of_zero, zoom)),
                    weighted<T>(multiply(c.target, c.positive_weight), multiply(of_one, zoom))));
}

/// `tail` is log1p(exp(-|x|)).
template <real T>
SAMEBITS_LANEWISE vec<T> of_logit(binary_case<T> c, vec<T> tail, vec<T> zoom) noexcept {
  const mask<T> is_below = is_less(c.x, T{0});
  const vec<T> far = add(magnitude<T>(c.x), tail);
  return of_costs<T>(c, select(is_below, tail, far), select(is_below, far, tail), zoom);
}

/// `log` is log(x), and `other_log` is log1p(-x).
template <real T>
SAMEBITS_LANEWISE vec<T> of_probability(binary_case<T> c, vec<T> log, vec<T> other_log,
                                        vec<T> zoom) noexcept {
  return of_costs<T>(c, at_most(magnitude<T>(other_log), T{100}),
                     at_most(magnitude<T>(log), T{100}), zoom);
}

/// `odds` is exp(-|x|).
template <real T>
SAMEBITS_LANEWISE vec<T> logit_slope(binary_case<T> c, vec<T> odds, vec<T> factor) noexcept {
  const vec<T> one = broadcast(T{1});
  const mask<T> is_below = is_less(c.x, T{0});
  const vec<T> up = multiply(subtract(one, c.target), select(is_below, odds, one));
  const vec<T> down = multiply(multiply(c.target, c.positive_weight), select(is_below, one, odds));
  return multiply(divide(subtract(up, down), add(one, odds)), multiply(c.weight, factor));
}

template <real T>
SAMEBITS_LANEWISE vec<T> probability_slope(binary_case<T> c, vec<T> factor) noexcept {
  constexpr T least = 1e-12F;
  const vec<T> variance = multiply(subtract(broadcast(T{1}), c.x), c.x);
  return multiply(
      divide(subtract(c.x, c.target), select(is_less(variance, least), broadcast(least), variance)),
      multiply(c.weight, factor));
}

}  // namespace loss
