// Complex numbers, or their products, as an array of real parts and one of imaginary parts.

/// Word j of the real parts, or with a `Part` of 1 of the imaginary ones.
template <real T, std::uint32_t Part>
constexpr std::uint32_t word_of_part(std::uint32_t j) noexcept {
  constexpr std::uint32_t words = sizeof(T) / 4;
  return (j / words * 2 + Part) * words + j % words;
}

template <real T>
SAMEBITS_LANEWISE vec_pair<T> load_complex(const T* z) noexcept {
  const vec<T> front = load_once<T>(z);
  const vec<T> back = load_once<T>(z + lanes<T>);
  read_ahead(z, 2048);
  if constexpr (tuning.fills_cache_line) read_ahead(z, 2048 + cache_line);
  return {shuffle<word_of_part<T, 0>>(front, back), shuffle<word_of_part<T, 1>>(front, back)};
}

/// Takes whole vectors of the `count` terms from `first` on, and returns how many terms that is.
template <real T, bool Products>
SAMEBITS_ENTRY std::size_t split_complex(const complex_terms<T, Products>& given, std::size_t first,
                                         std::size_t count, T* real_parts,
                                         T* imaginary_parts) noexcept {
  const complex_terms<T, Products> terms = given;  // a copy that the stores cannot change
  std::size_t i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    vec_pair<T> z = load_complex(terms.x + 2 * (first + i));
    if constexpr (Products) {
      const vec<T> a = z.first;
      const vec<T> b = real_of(bits_of(z.second) ^ terms.flip);
      const vec_pair<T> w = load_complex(terms.y + 2 * (first + i));
      z = {subtract(multiply(a, w.first), multiply(b, w.second)),
           add(multiply(a, w.second), multiply(b, w.first))};
    }
    store(real_parts + i, z.first);
    store(imaginary_parts + i, z.second);
  }
  return i;
}
