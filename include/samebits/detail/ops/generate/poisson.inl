// The two methods of poisson.

namespace sampling {

/// Takes the probabilities of 0, 1, 2, ... from a uniform value until it turns negative. Keeping
/// that value times k! e^mean avoids divisions. Only rounding can keep it from turning.
template <class T>
SAMEBITS_LANEWISE outcome<std::uint64_t> attempt(
    const poisson_inversion<T>& method, lane_words<words<std::uint64_t, 1>> random) noexcept {
  const f64s unit = multiply(to_real(random.word[0] >> 11), broadcast(0x1p-53));
  f64s term = constant<double, -1>();
  f64s left = fused_multiply_add(unit, broadcast(method.total), term);
  f64s k = constant<double, 0>();
  u64s count{};
  u64s going = ~word_of<double>(left) >> 63;
  for (int step = 0; step < 127 && any(is_equal(going, 1)); ++step) {
    count += going;
    k = add(k, constant<double, 1>());
    term = multiply(term, broadcast(method.mean));
    left = fused_multiply_add(left, k, term);
    going = ~word_of<double>(left) >> 63;
  }
  return {count, is_equal(going, 1)};
}

/// -log of the probability of k > 0, less log(2 pi k) / 2. It has no large terms that cancel.
SAMEBITS_LANEWISE f64s poisson_surprise(f64s k, double mean) noexcept {
  const f64s one = constant<double, 1>();
  const f64s excess = subtract(k, broadcast(mean));
  const f64s relative = divide(excess, broadcast(mean));
  const f64s ratio = add(relative, one);
  const f64s log_ratio = add(log_of<double>(ratio), subtract(relative, subtract(ratio, one)));
  const f64s inverse = divide(one, k);
  const f64s stirling = evaluate<sampler::stirling_polynomial, double>(multiply(inverse, inverse));
  return fused_multiply_add(stirling, inverse,
                            fused_multiply_add(k, log_ratio, negated<double>(excess)));
}

/// Hörmann, "The transformed rejection method for generating Poisson random variables", 1993.
template <class T>
SAMEBITS_LANEWISE outcome<std::uint64_t> attempt(
    const poisson_rejection<T>& method, lane_words<words<std::uint64_t, 2>> random) noexcept {
  const fractions<double> parts = fractions_of<double>(random.word[0]);
  const f64s b = broadcast(method.b);
  const f64s steepness = divide(constant<double, 2>(), parts.q);
  const f64s bend = multiply(broadcast(method.a), steepness);
  const f64s offset =
      fused_multiply_add(fused_multiply_add(b, broadcast(0.5), bend),
                         signed_by<double>(random.word[0], parts.t), broadcast(method.shift));
  const f64s rounder = broadcast(0x1.8p52);
  const f64s shifted = add(add(offset, rounder), broadcast(method.whole));
  const f64s k = subtract(shifted, rounder);
  const f64s level =
      divide(open_fraction<double>(random.word[1]), fused_multiply_add(bend, steepness, b));
  const f64s log_level =
      log_of<double>(multiply(multiply(level, level), multiply(k, broadcast(method.height))));
  const f64s loss = fused_multiply_add(log_level, broadcast(0.5), poisson_surprise(k, method.mean));
  return {word_of<double>(shifted) - word_of<double>(rounder),
          is_below<double>(k, constant<double, 1>()) |
              is_below<double>(broadcast(poisson_limit<T>), k) |
              is_at_least(as<signed_lanes<double>>(loss), 0)};
}

}  // namespace sampling
