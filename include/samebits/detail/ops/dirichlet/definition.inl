// A gamma draw is kept as a value and a power of two to divide it by, since for a tiny shape the
// quotient would be 0. The powers are in units of 2^64, so that they cannot overflow.

namespace sampling {

template <real T>
struct split_gamma {
  vec<T> value;
  vec<T> power;
  mask<T> open;
};

template <real T>
SAMEBITS_LANEWISE split_gamma<T> try_split_gamma(vec<T> shape,
                                                 lane_words<words<bits_t<T>, 2>> random) noexcept {
  constexpr auto third = static_cast<T>(1.0 / 3);
  constexpr auto log2_e = static_cast<T>(std::numbers::log2e * 0x1p-64);
  const mask<T> small = is_under_power<T, 0>(shape);
  const vec<T> d = add(shape, select(small, broadcast(2 * third), broadcast(-third)));
  const vec<T> c = divide(constant<T, 1>(), multiply(constant<T, 3>(), square_root(d)));
  const gamma_trial<T> trial = try_gamma<T>(d, c, random);
  const vec<T> decay = divide(broadcast(log2_e), select(small, shape, constant<T, 1>()));
  return {trial.value, select(small, multiply(trial.excess, decay), vec<T>{}), trial.open};
}

/// A draw on the scale of its row, whose least power is `least`.
template <real T>
SAMEBITS_LANEWISE vec<T> share_of(vec<T> value, vec<T> power, vec<T> least) noexcept {
  return scaled_down<T>(value, multiply(subtract(power, least), broadcast(T{0x1p64})));
}

}  // namespace sampling
