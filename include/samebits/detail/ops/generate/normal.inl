// Normal values by inversion. The tails, one element in 4096, are left open.

namespace sampling {

template <real T>
SAMEBITS_LANEWISE vec<T> scaled(const normal_method<T>& method, vec<T> z) noexcept {
  return fused_multiply_add(z, broadcast(method.stddev), broadcast(method.mean));
}

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const normal_method<T>& method,
                                     lane_words<words<bits_t<T>, 1>> random) noexcept {
  const fractions<T> parts = fractions_of<T>(random.word[0]);
  const vec<T> gap = gap_of<T>(parts);
  const vec<T> z = central_quantile<T>(signed_by<T>(random.word[0], parts.t), gap);
  return {scaled(method, z), is_in_tail<T>(gap)};
}

/// One attempt is a chain too long for the processor to overlap with the next. So this takes
/// `attempt` a stage at a time over many inputs, as far as whole batches go.
template <real T>
SAMEBITS_LANEWISE std::size_t attempt_in_stages(const normal_method<T>& method,
                                                const std::byte* from, std::size_t count, T* out,
                                                open_list& open) noexcept {
  constexpr std::size_t ways = 64 / tuning.registers;  // that share each load of a coefficient
  constexpr std::size_t batch = 16;                    // in vectors
  std::size_t first = 0;
  for (; first + batch * lanes<T> <= count; first += batch * lanes<T>) {
    vec<T> signed_t[batch];
    vec<T> gaps[batch];
    log_parts<T> logs[batch];
    mask<T> any_open{};
    for (std::size_t v = 0; v < batch; ++v) {
      const auto word = load<bits_t<T>>(from + (first + v * lanes<T>)*sizeof(T));
      const fractions<T> parts = fractions_of<T>(word);
      signed_t[v] = signed_by<T>(word, parts.t);
      gaps[v] = gap_of<T>(parts);
      logs[v] = log_parts_of<T>(gaps[v]);
      any_open = any_open | is_in_tail<T>(gaps[v]);
    }
    vec<T> arguments[batch];
    for (std::size_t v = 0; v < batch; v += ways) {
      vec<T> x[ways];
      SAMEBITS_UNROLL
      for (std::size_t w = 0; w < ways; ++w) x[w] = logs[v + w].fraction;
      evaluate_each<sampler::log_polynomial<T>, T>(x);
      SAMEBITS_UNROLL
      for (std::size_t w = 0; w < ways; ++w) {
        arguments[v + w] = central_argument<T>(log_from<T>(logs[v + w], x[w]));
      }
    }
    for (std::size_t v = 0; v < batch; v += ways) {
      vec<T> x[ways];
      SAMEBITS_UNROLL
      for (std::size_t w = 0; w < ways; ++w) x[w] = arguments[v + w];
      evaluate_each<sampler::central_polynomial<T>, T>(x);
      SAMEBITS_UNROLL
      for (std::size_t w = 0; w < ways; ++w) {
        store(out + first + (v + w) * lanes<T>, scaled(method, multiply(signed_t[v + w], x[w])));
      }
    }
    for (std::size_t v = 0; v < batch && any(any_open); ++v) {
      list_open<T>(is_in_tail<T>(gaps[v]), first + v * lanes<T>, open);
    }
  }
  return first;
}

}  // namespace sampling
