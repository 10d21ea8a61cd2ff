// Turns random words into values. Each map overloads `map_word(lane_tag, map, words)`.

/// Leads argument-dependent lookup to the overloads that later files add to this namespace.
struct lane_tag {};

template <real T, fraction_from From, int Bits>
SAMEBITS_LANEWISE vec<bits_t<T>> numerator_of(word_fraction<T, From, Bits> /*map*/,
                                              vec<bits_t<T>> word) noexcept {
  if constexpr (From == fraction_from::top) {
    return word >> (bit_count<T> - Bits);
  } else if constexpr (From == fraction_from::halves) {
    return (word & 0xffffffe0U) << 21 | word >> 38;
  } else {
    if constexpr (sizeof(T) == 8) word = word << 32 | word >> 32;
    return word & ((bits_t<T>{1} << Bits) - 1);
  }
}

template <real T, fraction_from From, int Bits>
SAMEBITS_LANEWISE vec<T> map_word(lane_tag /*tag*/, word_fraction<T, From, Bits> map,
                                  vec<bits_t<T>> word) noexcept {
  constexpr T step = power_of_two<T>(-Bits);
  return multiply(to_real(numerator_of(map, word)), broadcast(step));
}

template <class Map>
SAMEBITS_ENTRY void map_words(Map map, std::size_t count, std::byte* data) noexcept {
  using word = bits_t<typename Map::result_type>;
  const std::size_t whole = count - count % lanes<word>;
  for (std::size_t i = 0; i < whole * sizeof(word); i += sizeof(vec<word>)) {
    store(data + i, map_word(lane_tag{}, map, load<word>(data + i)));
  }
  if (whole != count) {
    vec<word> rest{};
    __builtin_memcpy(&rest, data + whole * sizeof(word), (count - whole) * sizeof(word));
    const auto values = map_word(lane_tag{}, map, rest);
    __builtin_memcpy(data + whole * sizeof(word), &values, (count - whole) * sizeof(word));
  }
}
