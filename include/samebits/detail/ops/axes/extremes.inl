// The least keys of neighbouring columns, and their places.

/// `ranking::key_of`, for elements that are flipped already.
template <number T>
SAMEBITS_LANEWISE vec<bits_t<T>> keys_of_flipped(vec<bits_t<T>> bits) noexcept {
  if constexpr (real<T>) {
    constexpr bits_t<T> sign = float_format<T>::sign;
    const auto negative = as<vec<bits_t<T>>>(as<signed_lanes<T>>(bits) >> (bit_count<T> - 1));
    constexpr auto infinity = static_cast<std::make_signed_t<bits_t<T>>>(float_format<T>::infinity);
    return select(is_greater(as<signed_lanes<T>>(bits & ~sign), infinity), vec<bits_t<T>>{},
                  bits ^ (negative | sign));
  } else {
    return bits;
  }
}

/// Takes up to `column_step` rows, the first of which is at `place`, for a vector of columns.
template <bool Whole, number T, class Key = bits_t<T>>
SAMEBITS_LANEWISE void rank_rows(const T* x, std::size_t stride, std::size_t rows,
                                 std::size_t width, Key flip, Key place, Key* keys,
                                 Key* places) noexcept {
  vec<Key> best = load<Key>(keys);
  if (has_lanes && places == nullptr) {
    if constexpr (has_lanes) {
      vec<Key> least = as<vec<Key>>(Whole ? load<T>(x) : load_first(x, width)) ^ flip;
      for (std::size_t i = 1; i < rows; ++i) {
        read_ahead(x, bytes_ahead(stride * sizeof(T)));
        x += stride;
        least =
            least_flipped<T>(least, as<vec<Key>>(Whole ? load<T>(x) : load_first(x, width)) ^ flip);
      }
      best = lesser(best, keys_of_flipped<T>(least));
    }
  } else {
    vec<Key> where = places == nullptr ? best : load<Key>(places);
    for (std::size_t i = 0; i < rows; ++i) {
      const T* const row = x + i * stride;
      read_ahead(row, bytes_ahead(stride * sizeof(T)));
      const vec<Key> key =
          keys_of_flipped<T>(as<vec<Key>>(Whole ? load<T>(row) : load_first(row, width)) ^ flip);
      const mask<T> is_better = is_less(key, best);
      best = select(is_better, key, best);
      where = select(is_better, broadcast(static_cast<Key>(place + i)), where);
    }
    if (places != nullptr) store(places, where);
  }
  store(keys, best);
}

/// `keys` and `places`, which may be null, are padded to whole vectors.
template <number T, class Key = bits_t<T>>
SAMEBITS_ENTRY void rank_columns(const T* x, std::size_t stride, std::size_t width,
                                 std::size_t rows, Key flip, std::size_t first, Key* keys,
                                 Key* places) noexcept {
  for (std::size_t i = 0; i < rows; i += column_step) {
    const T* const from = x + i * stride;
    const std::size_t some = smaller(column_step, rows - i);
    const auto place = static_cast<Key>(first + i);
    std::size_t j = 0;
    for (; j + lanes<Key> <= width; j += lanes<Key>) {
      rank_rows<true>(from + j, stride, some, 0, flip, place, keys + j,
                      places == nullptr ? places : places + j);
    }
    if (j == width) continue;
    rank_rows<false>(from + j, stride, some, width - j, flip, place, keys + j,
                     places == nullptr ? places : places + j);
  }
}
