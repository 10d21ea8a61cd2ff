// Normal values by inversion. The tails, one element in 4096, are left open.

namespace sampling {

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const normal_method<T>& method,
                                     lane_words<words<bits_t<T>, 1>> random) noexcept {
  const fractions<T> parts = fractions_of<T>(random.word[0]);
  const vec<T> gap = gap_of<T>(parts);
  const vec<T> z = central_quantile<T>(signed_by<T>(random.word[0], parts.t), gap);
  return {fused_multiply_add(z, broadcast(method.stddev), broadcast(method.mean)),
          is_in_tail<T>(gap)};
}

}  // namespace sampling
