// Marsaglia and Tsang, "A simple method for generating gamma variables", 2000.

namespace sampling {

/// x * 2^-power, where `power` is not negative. Two scalings reach the subnormals and 0.
template <real T>
SAMEBITS_LANEWISE vec<T> scaled_down(vec<T> x, vec<T> power) noexcept {
  using format = float_format<T>;
  constexpr T rounder = power_of_two<T>(format::fraction_bits);
  const vec<T> limited = lesser(power, constant<T, 2 * (format::max_exponent - 2)>());
  const vec<T> shifted = add(limited, broadcast(rounder));
  const vec<T> rest = subtract(subtract(shifted, broadcast(rounder)), limited);
  const vec<bits_t<T>> whole = word_of<T>(shifted) & (format::hidden_bit - 1);
  x = multiply(x, evaluate<sampler::exp2_polynomial<T>, T>(rest));
  x = multiply(x, as<vec<T>>(format::one - ((whole >> 1) << format::fraction_bits)));
  return multiply(x, as<vec<T>>(format::one - (((whole + 1) >> 1) << format::fraction_bits)));
}

/// -3 (log(1 + y) - y + y^2/2 - y^3/3), for base = 1 + y. Times d, it is -log of the chance to
/// accept. The paper's form of it cancels, and for a large shape leaves only rounding error.
template <real T>
SAMEBITS_LANEWISE vec<T> gamma_loss(vec<T> base) noexcept {
  const vec<T> y = subtract(base, constant<T, 1>());
  const vec<T> square = multiply(y, y);
  const vec<T> near_zero =
      multiply(multiply(square, square), evaluate<sampler::gamma_polynomial<T>, T>(y));
  const vec<T> elsewhere = fused_multiply_add(subtract(y, log_of<T>(base)), constant<T, 3>(),
                                              multiply(square, subtract(y, broadcast(T{1.5}))));
  return select(is_under_power<T, -8>(square), near_zero, elsewhere);
}

/// A draw for a shape of d + 1/3. A shape below 1 scales a draw for shape + 1 by exp(-e / shape).
/// What an accepted exponential has in `excess` of the loss is exponential again, so it serves as
/// e.
template <real T>
struct gamma_trial {
  vec<T> value;
  vec<T> excess;
  mask<T> open;
};

template <real T>
SAMEBITS_LANEWISE gamma_trial<T> try_gamma(vec<T> d, vec<T> c,
                                           lane_words<words<bits_t<T>, 2>> random) noexcept {
  const fractions<T> parts = fractions_of<T>(random.word[0]);
  const vec<T> z = normal_quantile<T>(signed_by<T>(random.word[0], parts.t), gap_of<T>(parts));
  const vec<T> base = fused_multiply_add(z, c, constant<T, 1>());
  const vec<T> excess = subtract(standard_exponential<T>(fractions_of<T>(random.word[1])),
                                 multiply(gamma_loss<T>(base), d));
  return {multiply(multiply(multiply(base, base), base), d), excess,
          is_at_most(as<signed_lanes<T>>(base), 0) | is_at_most(as<signed_lanes<T>>(excess), 0)};
}

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const gamma_method<T>& method,
                                     lane_words<words<bits_t<T>, 2>> random) noexcept {
  gamma_trial<T> trial = try_gamma<T>(broadcast(method.d), broadcast(method.c), random);
  if (to_bits(method.decay) != 0) {
    trial.value = scaled_down<T>(trial.value, multiply(trial.excess, broadcast(method.decay)));
  }
  return {multiply(trial.value, broadcast(method.scale)), trial.open};
}

}  // namespace sampling
