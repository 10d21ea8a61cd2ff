// The least key of an array, and its place.

/// Of two vectors of flipped elements. Reals are compared as reals, which is quicker than keys.
template <number T, class Bits>
SAMEBITS_LANEWISE Bits least_flipped(Bits a, Bits b) noexcept {
  if constexpr (real<T>) {
    return as<Bits>(minimum_of<T>(as<vec<T>>(a), as<vec<T>>(b)));
  } else {
    return lesser(a, b);
  }
}

template <number T, std::size_t Bytes = sizeof(u64s) / 2, class Bits>
SAMEBITS_LANEWISE bits_t<T> least_flipped_lane(Bits v) noexcept {
  if constexpr (Bytes < sizeof(T)) {
    return v[0];
  } else if constexpr (Bytes < 4) {
    return least_flipped_lane<T, Bytes / 2>(
        least_flipped<T>(v, as<Bits>(as<u32s>(v) >> 8 * Bytes)));
  } else {
    return least_flipped_lane<T, Bytes / 2>(least_flipped<T>(v, swap_lanes<Bytes>(v)));
  }
}

/// `count` is at least a vector.
template <number T>
SAMEBITS_LANEWISE bits_t<T> least_flipped_of(const T* x, std::size_t count,
                                             bits_t<T> flip) noexcept {
  using key = bits_t<T>;
  constexpr std::size_t width = lanes<key>;
  // Reading an element twice does no harm, so the loop takes only aligned vectors.
  vec<key> least[4];
  least[0] = least[1] = load<key>(x) ^ flip;
  least[2] = least[3] = load<key>(x + count - width) ^ flip;
  std::size_t i = (0 - reinterpret_cast<std::uintptr_t>(x)) % sizeof(vec<key>) / sizeof(T);
  for (; i + 4 * width <= count; i += 4 * width) {
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < 4; ++k) {
      if (k * sizeof(vec<key>) % cache_line == 0) read_ahead(x + i + k * width, 4096);
      least[k] = least_flipped<T>(least[k], load<key>(x + i + k * width) ^ flip);
    }
  }
  for (; i + width <= count; i += width) {
    least[0] = least_flipped<T>(least[0], load<key>(x + i) ^ flip);
  }
  return least_flipped_lane<T>(
      least_flipped<T>(least_flipped<T>(least[0], least[1]), least_flipped<T>(least[2], least[3])));
}

template <number T>
SAMEBITS_ENTRY bits_t<T> least_key_of(const T* x, std::size_t count, bits_t<T> flip) noexcept {
  using key = bits_t<T>;
  const ranking<T> order{flip};
  if constexpr (has_lanes) {
    if (count >= lanes<key>) {
      return order.key_of(as<T>(static_cast<key>(least_flipped_of(x, count, flip) ^ flip)));
    }
  }
  key best = highest<key>;
  for (std::size_t i = 0; i < count; ++i) best = smaller(best, order.key_of(x[i]));
  return best;
}

template <number T>
SAMEBITS_ENTRY std::size_t first_with_key(const T* x, std::size_t count, bits_t<T> flip,
                                          bits_t<T> wanted) noexcept {
  const ranking<T> order{flip};
  std::size_t i = 0;
  using key = bits_t<T>;
  if (integer<T> || wanted != 0) {  // NaNs share a key, but not their bits
    const auto bits = as<key>(order.value_of(wanted));
    while (i + lanes<key> <= count && !any(is_equal(load<key>(x + i), bits))) i += lanes<key>;
  }
  while (order.key_of(x[i]) != wanted) ++i;
  return i;
}
