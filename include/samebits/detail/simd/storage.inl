// Operations on arrays of float, double, half or bfloat16, whose vectors hold `arithmetic_t`:
//
//   load_stored(p), load_stored(p, n)              a vector, or its first n lanes and zeros. A NaN
//                                                  stays some NaN
//   store_rounded(p, v), store_rounded(p, v, n)    rounds to nearest even; NaN must be canonical

template <real T>
SAMEBITS_LANEWISE vec<T> load_stored(const T* from) noexcept {
  return load<T>(from);
}

template <real T>
SAMEBITS_LANEWISE vec<T> load_stored(const T* from, std::size_t count) noexcept {
  return load_partial(from, count);
}

template <real T>
SAMEBITS_LANEWISE void store_rounded(T* to, vec<T> v) noexcept {
  store(to, v);
}

template <real T>
SAMEBITS_LANEWISE void store_rounded(T* to, vec<T> v, std::size_t count) noexcept {
  store_partial(to, v, count);
}

#if SAMEBITS_VECTOR_BYTES == 0

template <int Precision>
SAMEBITS_LANEWISE float load_stored(const float16<Precision>* from,
                                    std::size_t count = 1) noexcept {
  return count == 0 ? 0 : widened(*from);
}

template <int Precision>
SAMEBITS_LANEWISE void store_rounded(float16<Precision>* to, float v,
                                     std::size_t count = 1) noexcept {
  if (count != 0) *to = float16<Precision>{v};
}

#else

template <int Precision>
SAMEBITS_LANEWISE f32s decoded(half_vec<std::uint16_t> bits) noexcept {
  if constexpr (std::same_as<float16<Precision>, half>) {
    return from_halves(bits);
  } else {
    return as<f32s>(extended(bits) << 16);
  }
}

template <int Precision>
SAMEBITS_LANEWISE half_vec<std::uint16_t> encoded(f32s v) noexcept {
  if constexpr (std::same_as<float16<Precision>, half>) {
    return to_halves(v);
  } else {
    const auto wide = as<u32s>(v);
    return shortened((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
}

template <int Precision>
SAMEBITS_LANEWISE f32s load_stored(const float16<Precision>* from) noexcept {
  return decoded<Precision>(load_half<std::uint16_t>(from));
}

template <int Precision>
SAMEBITS_LANEWISE f32s load_stored(const float16<Precision>* from, std::size_t count) noexcept {
  return decoded<Precision>(load_partial<float16<Precision>, half_vec<std::uint16_t>>(from, count));
}

template <int Precision>
SAMEBITS_LANEWISE void store_rounded(float16<Precision>* to, f32s v) noexcept {
  store(to, encoded<Precision>(v));
}

template <int Precision>
SAMEBITS_LANEWISE void store_rounded(float16<Precision>* to, f32s v, std::size_t count) noexcept {
  store_partial(to, encoded<Precision>(v), count);
}

#endif
