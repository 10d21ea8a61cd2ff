// The two methods of truncated_normal.

namespace sampling {

/// Rounding can carry a value just past a bound.
template <real T>
SAMEBITS_LANEWISE vec<T> clamped(const truncation<T>& bounds, vec<T> x) noexcept {
  const vec<T> low = broadcast(bounds.low);
  const vec<T> high = broadcast(bounds.high);
  x = as<vec<T>>(select(is_below<T>(x, low), word_of<T>(low), word_of<T>(x)));
  return as<vec<T>>(select(is_below<T>(high, x), word_of<T>(high), word_of<T>(x)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> placed(const truncation<T>& bounds, vec<T> z) noexcept {
  return clamped(bounds, fused_multiply_add(z, broadcast(bounds.stddev), broadcast(bounds.mean)));
}

/// The quantile's two arguments. The word's top bit picks the end from which q counts.
template <real T>
SAMEBITS_LANEWISE vec_pair<T> point_in(const truncated_inversion<T>& method, vec<bits_t<T>> word,
                                       fractions<T> parts) noexcept {
  const mask<T> from_low = is_less(as<signed_lanes<T>>(word), 0);
  const vec<bits_t<T>> below = word_of<T>(broadcast(method.room_below));
  const vec<bits_t<T>> above = word_of<T>(broadcast(method.room_above));
  const vec<bits_t<T>> swap = select(from_low, below ^ above, vec<bits_t<T>>{});  // needs no branch
  const vec<T> radius = broadcast(method.radius);
  const vec<T> nearer = fused_multiply_add(parts.q, radius, as<vec<T>>(above ^ swap));
  const vec<T> farther =
      fused_multiply_add(add(parts.t, constant<T, 1>()), radius, as<vec<T>>(below ^ swap));
  return {fused_multiply_add(signed_by<T>(word, parts.t), radius, broadcast(method.centre)),
          multiply(nearer, farther)};
}

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const truncated_inversion<T>& method,
                                     lane_words<words<bits_t<T>, 1>> random) noexcept {
  const vec_pair<T> point = point_in(method, random.word[0], fractions_of<T>(random.word[0]));
  return {placed(method.bounds, central_quantile<T>(point.first, point.second)),
          is_in_tail<T>(point.second)};
}

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const truncated_rejection<T>& method,
                                     lane_words<words<bits_t<T>, 2>> random) noexcept {
  const fractions<T> parts = fractions_of<T>(random.word[0]);
  const vec<T> v = method.flat ? parts.q : standard_exponential<T>(parts);
  const vec<T> loss =
      fused_multiply_add(fused_multiply_add(v, broadcast(method.curve), broadcast(method.slope)), v,
                         broadcast(method.base));
  const vec<T> budget = standard_exponential<T>(fractions_of<T>(random.word[1]));
  return {clamped(method.bounds,
                  fused_multiply_add(v, broadcast(method.step), broadcast(method.start))),
          is_below<T>(budget, loss) | is_below<T>(broadcast(method.limit), v)};
}

}  // namespace sampling
