// JAX's conversions from words to values.

#include <samebits/detail/ops/frameworks/jax/erfinv.inl>

/// XLA fuses the product and the sum.
template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag tag, jax_uniform<T> map, vec<bits_t<T>> word) noexcept {
  return fused_multiply_add(map_word(tag, jax_fraction<T>{}, word), broadcast(map.by.scale),
                            broadcast(map.by.shift));
}

template <real T>
SAMEBITS_LANEWISE vec<bits_t<T>> map_word(lane_tag /*tag*/, jax_bernoulli<T> map,
                                          vec<bits_t<T>> word) noexcept {
  return (numerator_of(jax_fraction<T>{}, word) - map.threshold) >> (bit_count<T> - 1);
}

template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag tag, jax_normal<T> /*map*/,
                                  vec<bits_t<T>> word) noexcept {
  constexpr T above_minus_one = power_of_two<T>(-float_format<T>::precision) - 1;
  const vec<T> x = map_word(tag, jax_uniform<T>{{2, above_minus_one}}, word);
  const vec<T> erfinv = multiply(xla::erfinv_factor(xla::tail_measure<T>(x)), x);
  return multiply(erfinv, broadcast(static_cast<T>(0x1.6a09e667f3bcdp+0)));  // sqrt(2)
}
