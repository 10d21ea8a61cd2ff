// The operations listed in vector.inl that move lanes in a fixed way. A piece is 16 bytes, within
// which shuffles are quickest.

inline constexpr std::uint32_t word_count = lanes<std::uint32_t>;

template <auto Source, class Words, std::uint32_t... Word>
SAMEBITS_LANEWISE Words
shuffle_words(Words a, Words b, std::integer_sequence<std::uint32_t, Word...> /*each*/) noexcept {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Source(Word)...);
#else
  // For a blend, GCC would often take an instruction that fewer ports can run, though with AVX-512
  // it merges one of integers into the instruction before. With AVX2, it would take two for what
  // `pick` does, unless whole pieces move.
  constexpr bool is_blend = ((Source(Word) % word_count == Word) && ...);
  constexpr bool leaves_pieces =
      ((Source(Word) < word_count) && ...) && ((Source(Word) / 4 != Word / 4) || ...);
  const u32s order{std::integral_constant<std::uint32_t, Source(Word)>::value...};
  if constexpr (is_blend && (word_count == 8 || (word_count == 16 && real<lane_of<Words>>))) {
    return blend<((Source(Word) / word_count << Word) | ...)>(a, b);
  } else if constexpr (word_count == 8 && leaves_pieces && Source(2) != Source(0) + 2) {
    return pick(a, order);
  } else {
    return __builtin_shuffle(a, b, order);
  }
#endif
}

template <auto Source, class V>
SAMEBITS_LANEWISE V shuffle(V a, V b) noexcept {
  using words = vec<std::conditional_t<real<lane_of<V>>, float, std::uint32_t>>;
  return as<V>(shuffle_words<Source>(as<words>(a), as<words>(b),
                                     std::make_integer_sequence<std::uint32_t, word_count>{}));
}

/// As integers, whose shuffle within pieces can use more ports.
template <auto Source, class V>
SAMEBITS_LANEWISE V shuffle(V v) noexcept {
  return as<V>(shuffle<Source>(as<u32s>(v), as<u32s>(v)));
}

template <std::uint32_t Run>
constexpr std::uint32_t neighbour(std::uint32_t j) noexcept {
  return j ^ Run;
}

/// Runs of words from a and b by turns, either those in their own places or their neighbours.
template <std::uint32_t Run, bool Neighbours>
constexpr std::uint32_t by_turns(std::uint32_t j) noexcept {
  return (Neighbours ? j ^ Run : j) + ((j & Run) != 0 ? word_count : 0);
}

/// Within each `Span` words, the runs of one half of a and of b by turns.
template <std::uint32_t Span, std::uint32_t Run, std::uint32_t Half>
constexpr std::uint32_t zipped(std::uint32_t j) noexcept {
  const std::uint32_t run = j % Span / Run;
  return j / Span * Span + Half * Span / 2 + run / 2 * Run + j % Run + run % 2 * word_count;
}

/// Within each `Span` words, the even or the odd runs of a and then of b.
template <std::uint32_t Span, std::uint32_t Run, std::uint32_t Odd>
constexpr std::uint32_t unzipped(std::uint32_t j) noexcept {
  const std::uint32_t word = (j % Span / Run * 2 + Odd) * Run + j % Run;
  return j / Span * Span + word % Span + word / Span * word_count;
}

template <std::uint32_t Span, class T>
SAMEBITS_LANEWISE vec_pair<T> zip(vec<T> a, vec<T> b) noexcept {
  constexpr std::uint32_t run = sizeof(T) / 4;
  return {shuffle<zipped<Span, run, 0>>(a, b), shuffle<zipped<Span, run, 1>>(a, b)};
}

template <std::uint32_t Span, std::uint32_t Run, class T>
SAMEBITS_LANEWISE vec_pair<T> unzip(vec<T> a, vec<T> b) noexcept {
  return {shuffle<unzipped<Span, Run, 0>>(a, b), shuffle<unzipped<Span, Run, 1>>(a, b)};
}

template <std::size_t Bytes, class V>
SAMEBITS_LANEWISE V swap_lanes(V v) noexcept {
  return shuffle<neighbour<Bytes / 4>>(v);
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(vec<T> a, vec<T> b) noexcept {
#if SAMEBITS_VECTOR_BYTES == 32
  const vec_pair<T> pieces = zip<4, T>(a, b);
  return unzip<word_count, 4, T>(pieces.first, pieces.second);
#else
  return zip<word_count, T>(a, b);
#endif
}

/// Two shuffles within pieces where those will do. Otherwise a blend, which can use any vector
/// port, and one permutation, which cannot.
template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(vec<T> a, vec<T> b) noexcept {
  constexpr std::uint32_t run = sizeof(T) / 4 << Level;
  if constexpr (run < 4 && (sizeof(T) == 4 || word_count == 4)) {
    return unzip<4, sizeof(T) / 4, T>(a, b);
  } else {
    return {shuffle<by_turns<run, false>>(a, b), shuffle<by_turns<run, true>>(a, b)};
  }
}

/// Each level exchanges one bit of the row's number with one of the column's: first those within a
/// piece, from the highest down, and then the others from the lowest up.
template <real T, std::size_t Level = 1>
SAMEBITS_LANEWISE void transpose_square(vec<T> (&rows)[lanes<T>]) noexcept {
  constexpr std::size_t piece = 16 / sizeof(T);
  constexpr std::size_t bit = Level < piece ? piece / 2 / Level : Level;
  SAMEBITS_UNROLL
  for (std::size_t pair = 0; pair < lanes<T> / 2; ++pair) {
    const std::size_t i = pair / bit * 2 * bit + pair % bit;
    vec_pair<T> mixed;
    if constexpr (Level < piece) {
      mixed = zip<4, T>(rows[i], rows[i + bit]);
    } else {
      mixed = unzip<word_count, 4, T>(rows[i], rows[i + bit]);
    }
    rows[i] = mixed.first;
    rows[i + bit] = mixed.second;
  }
  if constexpr (2 * Level < lanes<T>) transpose_square<T, 2 * Level>(rows);
}
