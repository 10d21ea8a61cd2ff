// Making, searching and sorting keys.

namespace ordering {

/// A real's key is its magnitude with its sign, so the zeros meet.
template <class Key>
SAMEBITS_LANEWISE vec<Key> key_from(vec<Key> bits, key_format format) noexcept {
  if (format.infinity != 0) {
    const auto infinity = static_cast<Key>(format.infinity);
    const vec<Key> size = bits & static_cast<Key>(format.magnitude);
    const vec<Key> sign = bits >> (bit_count<Key> - 1);
    bits = select(is_greater(size, infinity), broadcast<Key>(infinity + 1), (size ^ sign) - sign);
  }
  return bits ^ static_cast<Key>(format.flip);
}

/// Of elements with that many bytes, which may lie at `keys`. Returns whether there is a -0 or a
/// NaN, whose key does not tell its bits.
template <class Key, std::size_t Bytes>
SAMEBITS_ENTRY bool fill_keys(const std::byte* from, std::size_t count, key_format format,
                              Key* keys) noexcept {
  const auto magnitude = static_cast<Key>(format.magnitude);
  mask<Key> loses_bits{};
  std::size_t i = 0;
  for (; i + lanes<Key> <= count; i += lanes<Key>) {
    read_ahead(from + i * Bytes, 4096);
    vec<Key> bits;
    if constexpr (Bytes == 2) {
      bits = as<vec<Key>>(load_stored(reinterpret_cast<const bfloat16*>(from) + i)) >> 16;
    } else {
      bits = load<Key>(from + i * Bytes);
    }
    loses_bits =
        loses_bits | is_equal(bits, ~magnitude) | is_greater(bits & magnitude, format.infinity);
    store(keys + i, key_from<Key>(bits, format));
  }
  return (i != count &&
          scalar::ordering::fill_keys<Key, Bytes>(from + i * Bytes, count - i, format, keys + i)) ||
         (format.infinity != 0 && any(loses_bits));
}

/// `count` is not 0.
template <class Key>
SAMEBITS_ENTRY key_bounds<Key> bounds_of(const Key* keys, std::size_t count) noexcept {
  vec<Key> least = broadcast(keys[0]);
  vec<Key> greatest = least;
  std::size_t i = 0;
  for (; i + 2 * lanes<Key> <= count; i += 2 * lanes<Key>) {
    const vec<Key> a = load<Key>(keys + i);
    const vec<Key> b = load<Key>(keys + i + lanes<Key>);
    least = lesser(least, lesser(a, b));
    greatest = greater(greatest, greater(a, b));
  }
  key_bounds<Key> bounds{keys[0], keys[0]};
  for (std::size_t j = 0; j < lanes<Key>; ++j) {
    bounds = {smaller(bounds.least, lane<Key>(least, j)),
              larger(bounds.greatest, lane<Key>(greatest, j))};
  }
  for (; i < count; ++i)
    bounds = {smaller(bounds.least, keys[i]), larger(bounds.greatest, keys[i])};
  return bounds;
}

/// Lists the first `most` places from `i` on whose keys are within `wanted`, and returns how many
/// there are. `list` has room for all places.
template <class Key>
SAMEBITS_ENTRY std::size_t list_within(const Key* keys, std::size_t i, std::size_t count,
                                       key_bounds<Key> wanted, std::size_t most,
                                       std::uint32_t* list) noexcept {
  using word = bits_t<Key>;
  constexpr std::size_t width = lanes<Key>;
  const auto origin = static_cast<word>(wanted.least);
  const word reach = wanted.above_least(wanted.greatest);
  std::size_t found = 0;
  while (i < count && found < most) {
    for (; i + 4 * width <= count; i += 4 * width) {
      vec<word> nearest = load<word>(keys + i) - origin;
      SAMEBITS_UNROLL
      for (std::size_t k = 1; k < 4; ++k) {
        nearest = lesser(nearest, load<word>(keys + i + k * width) - origin);
      }
      if (any(is_at_most(nearest, reach))) break;
    }
    while (i + width <= count && !any(is_at_most(load<word>(keys + i) - origin, reach))) i += width;
    for (const std::size_t last = smaller(i + width, count); i < last; ++i) {
      list[found] = static_cast<std::uint32_t>(i);
      found += static_cast<word>(keys[i]) - origin <= reach ? 1 : 0;
    }
  }
  return smaller(found, most);
}

/// A bar that at least `wanted` keys do not pass, and as a rule not many more. The keys are dealt
/// into `groups`, which is a multiple of `most_key_lanes` between `wanted` and `count`, and the bar
/// is one that `wanted` of the groups' `least` keys do not pass.
template <class Key>
SAMEBITS_ENTRY Key bar_for(const Key* keys, std::size_t count, std::size_t wanted, Key* least,
                           std::size_t groups) noexcept {
  __builtin_memcpy(least, keys, groups * sizeof(Key));
  const std::size_t last_round = (count / groups - 1) * groups;  // only whole rounds are dealt
  for (std::size_t first = groups; first <= last_round; first += 4 * groups) {
    for (std::size_t j = 0; j < groups; j += lanes<Key>) {
      vec<Key> some = load<Key>(keys + first + j);
      SAMEBITS_UNROLL
      for (std::size_t k = 1; k < 4; ++k) {
        some = lesser(some, load<Key>(keys + smaller(first + k * groups, last_round) + j));
      }
      store(least + j, lesser(some, load<Key>(least + j)));
    }
  }
  key_bounds<Key> bar = bounds_of(least, groups);
  while (bar.least != bar.greatest) {
    const Key middle = bar.least + static_cast<Key>(bar.above_least(bar.greatest) / 2);
    std::size_t passing = 0;
    for (std::size_t j = 0; j < groups; j += lanes<Key>) {
      passing += count_true(is_greater(load<Key>(least + j), middle));
    }
    if (groups - passing == wanted) return middle;
    bar = groups - passing > wanted ? key_bounds<Key>{bar.least, middle}
                                    : key_bounds<Key>{middle + 1, bar.greatest};
  }
  return bar.least;
}

/// Sorts each lane of `height` vectors, by Batcher's merge exchange (Knuth, algorithm 5.2.2M).
template <class Word>
SAMEBITS_ENTRY void sort_lanes(Word* words, std::size_t height) noexcept {
  const std::size_t end = height * lanes<Word>;
  const std::size_t top = ceil_power_of_two(height) / 2 * lanes<Word>;
  for (std::size_t p = top; p >= lanes<Word>; p /= 2) {
    for (std::size_t q = top, first = 0, gap = p; q >= p; first = p, gap = q - p, q /= 2) {
      // i takes the values whose bit p is clear.
      for (std::size_t n = 0, i = 0; i + first + gap < end;
           n += lanes<Word>, i = n + (n & (0 - p))) {
        const vec<Word> a = load_once<Word>(words + first + i);
        const vec<Word> b = load_once<Word>(words + first + gap + i);
        store(words + first + i, lesser(a, b));
        store(words + first + gap + i, greater(a, b));
      }
    }
  }
}

/// Element (i, j) of `from` becomes element (j, i) of `to`.
template <class Word>
SAMEBITS_ENTRY void transpose_words(const Word* from, std::size_t from_pitch, std::size_t rows,
                                    std::size_t columns, Word* to, std::size_t to_pitch) noexcept {
  constexpr std::size_t width = lanes<float>;
  if (rows < width || columns < width) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) to[j * to_pitch + i] = from[i * from_pitch + j];
    }
    return;
  }
  for (std::size_t down = 0; down < rows; down += width) {
    for (std::size_t across = 0; across < columns; across += width) {
      const std::size_t i = smaller(down, rows - width);  // the last squares overlap others
      const std::size_t j = smaller(across, columns - width);
      f32s square[width];
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < width; ++k)
        square[k] = load<float>(from + (i + k) * from_pitch + j);
      transpose_square<float>(square);
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < width; ++k) store(to + (j + k) * to_pitch + i, square[k]);
    }
  }
}

/// Orders each of `rows` rows by its keys' bits from `shift` up, and then by position, which must
/// fit one word together. A row takes a lane of `tile`. `has_ties` tells for each row whether two
/// of its keys had the same such bits.
template <class Key>
SAMEBITS_ENTRY void order_in_lanes(const Key* keys, std::size_t rows, std::size_t length,
                                   key_bounds<Key> bounds, int shift, std::uint32_t* tile,
                                   std::uint32_t* order, bool* has_ties) noexcept {
  using word = std::uint32_t;
  constexpr std::size_t width = lanes<word>;
  const int low = bits_below(length);
  const word position = (1U << low) - 1;
  const auto origin = static_cast<bits_t<Key>>(bounds.least);
  std::size_t i = 0;
  for (; i + lanes<Key> <= rows * length; i += lanes<Key>) {
    store_as(order + i, (load<bits_t<Key>>(keys + i) - origin) >> shift);
  }
  for (; i < rows * length; ++i) order[i] = static_cast<word>(bounds.above_least(keys[i]) >> shift);
  if (rows < width) __builtin_memset(tile, 0, length * sizeof(vec<word>));
  for (std::size_t first = 0; first < rows; first += width) {
    const std::size_t count = smaller(width, rows - first);
    transpose_words(order + first * length, length, count, length, tile, width);
    vec<word> number{};
    for (std::size_t j = 0; j < length; ++j, number += 1) {
      store(tile + j * width, load<word>(tile + j * width) << low | number);
    }
    sort_lanes(tile, length);
    vec<word> closest = broadcast(highest<word>);
    vec<word> before = ~load<word>(tile);
    for (std::size_t j = 0; j < length; ++j) {
      const vec<word> next = load<word>(tile + j * width);
      closest = lesser(closest, next ^ before);
      before = next;
      store(tile + j * width, next & position);
    }
    transpose_words(tile, width, length, count, order + first * length, length);
    for (std::size_t r = 0; r < count; ++r)
      has_ties[first + r] = lane<word>(closest, r) <= position;
  }
}

}  // namespace ordering
