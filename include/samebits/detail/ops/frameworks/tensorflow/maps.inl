// TensorFlow's conversions from words to values.

template <real T>
SAMEBITS_LANEWISE vec<T> scaled(vec<T> x, scale_and_shift<T> by) noexcept {
  return add(multiply(x, broadcast(by.scale)), broadcast(by.shift));
}

template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag tag, tf_real_range<T> map,
                                  vec<bits_t<T>> word) noexcept {
  return scaled<T>(map_word(tag, tf_fraction<T>{}, word), map.by);
}

template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag /*tag*/, tf_rescale<T> map,
                                  vec<bits_t<T>> normal) noexcept {
  return scaled<T>(as<vec<T>>(normal), map.by);
}

/// The quotient that `inverse` gives is right, or 1 too small.
SAMEBITS_LANEWISE u32s map_word(lane_tag /*tag*/, tf_integer_range<std::uint32_t> map,
                                u32s word) noexcept {
  const u32s rest = word - multiply_high(word, map.inverse) * map.size;
  return lesser(rest, rest - map.size) + map.first;
}

/// The argument of Box and Muller's logarithm.
template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag tag, tf_radius_argument<T> /*map*/,
                                  vec<bits_t<T>> word) noexcept {
  constexpr auto least = __builtin_bit_cast(bits_t<T>, static_cast<T>(1e-7));
  const auto u = as<vec<bits_t<T>>>(map_word(tag, tf_fraction<T>{}, word));
  return as<vec<T>>(greater(u, broadcast(least)));
}

/// 2 pi times a fraction, in double and then rounded to `T`. The float formula gives the same for
/// each of the 2^23 fractions.
template <real T>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag tag, tf_angle<T> /*map*/, vec<bits_t<T>> word) noexcept {
  const vec<T> v = map_word(tag, tf_fraction<T>{}, word);
  if constexpr (sizeof(T) == 4) {
    return fused_multiply_add(v, broadcast(0x1.921fb6p+2F),
                              multiply(v, broadcast(-0x1.777a5cp-23F)));
  } else {
    return multiply(v, broadcast(0x1.921fb54442d18p+2));
  }
}

/// The bits of r * sine and r * cosine, alternately, where r = sqrt(-2 * logarithm).
template <real T>
SAMEBITS_LANEWISE vec_pair<bits_t<T>> polar_pair(vec<T> logarithm, vec<T> sine,
                                                 vec<T> cosine) noexcept {
  const vec<T> radius = square_root(multiply(logarithm, broadcast(T{-2})));
  return interleave<bits_t<T>>(as<vec<bits_t<T>>>(multiply(radius, sine)),
                               as<vec<bits_t<T>>>(multiply(radius, cosine)));
}

template <real T>
SAMEBITS_ENTRY void write_polar_pairs(const T* logarithm, const T* sine, const T* cosine,
                                      std::size_t pairs, bits_t<T>* out) noexcept {
  const std::size_t whole = pairs - pairs % lanes<T>;
  for (std::size_t i = 0; i < whole; i += lanes<T>) {
    const auto both = polar_pair<T>(load<T>(logarithm + i), load<T>(sine + i), load<T>(cosine + i));
    store(out + 2 * i, both.first);
    store(out + 2 * i + lanes<T>, both.second);
  }
  if (whole == pairs) return;
  scalar::write_polar_pairs(logarithm + whole, sine + whole, cosine + whole, pairs - whole,
                            out + 2 * whole);
}

template <real T>
SAMEBITS_LANEWISE vec<T> kept_or_zero(tf_keep_rule<T> rule, vec<bits_t<T>> word,
                                      vec<T> x) noexcept {
  const auto product =
      as<vec<bits_t<T>>>(with_canonical_nans<T>(multiply(x, broadcast(rule.scale))));
  const auto dropped =
      (numerator_of(tf_fraction<T>{}, word) - rule.threshold) >> (bit_count<T> - 1);
  return as<vec<T>>(product & (dropped - 1));
}

template <real T>
SAMEBITS_ENTRY void write_kept(tf_keep_rule<T> rule, const bits_t<T>* random, const T* x,
                               std::size_t count, std::byte* out) noexcept {
  const std::size_t whole = count - count % lanes<T>;
  for (std::size_t i = 0; i < whole; i += lanes<T>) {
    store(out + i * sizeof(T), kept_or_zero<T>(rule, load<bits_t<T>>(random + i), load<T>(x + i)));
  }
  if (whole == count) return;
  scalar::write_kept(rule, random + whole, x + whole, count - whole, out + whole * sizeof(T));
}
