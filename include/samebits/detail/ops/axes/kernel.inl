// Fills a tile with the elements of some lines, and computes their terms.

/// The last vector of a row overlaps the one before, since some processors are slow at masked
/// stores.
template <stored_real From, class T = arithmetic_t<From>>
SAMEBITS_ENTRY void copy_runs(const From* from, const tile_side& given, std::size_t length,
                              std::size_t ahead, T* to) noexcept {
  const tile_side rows = given;
  for (std::size_t i = 0; i < rows.size; ++i) {
    const From* const source = from + i * rows.in_memory;
    T* const target = to + i * rows.in_tile;
    if (length < lanes<T>) {
      store_rounded(target, load_stored(source, length), length);
      continue;
    }
    std::size_t j = 0;
    for (; j + 2 * lanes<T> <= length; j += 2 * lanes<T>) {
      read_ahead(source + j, ahead);
      store(target + j, load_stored(source + j));
      store(target + j + lanes<T>, load_stored(source + j + lanes<T>));
    }
    if (j + lanes<T> < length) store(target + j, load_stored(source + j));
    store(target + length - lanes<T>, load_stored(source + length - lanes<T>));
  }
}

/// `Count` whole vectors, or one of `count` lanes.
template <std::size_t Count, real T>
SAMEBITS_LANEWISE void load_each(const T* from, std::size_t count, vec<T> (&to)[Count]) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Count; ++k) {
    to[k] =
        Count > 1 || count >= lanes<T> ? load<T>(from + k * lanes<T>) : load_stored(from, count);
  }
}

/// Subtracts the lines' numbers, or multiplies by them, if there are any.
template <bool Multiplies, std::size_t Count, real T>
SAMEBITS_LANEWISE void take_numbers(const term_block<T>& block, const T* numbers, std::size_t row,
                                    std::size_t i, vec<T> (&u)[Count]) noexcept {
  if (numbers == nullptr) return;
  vec<T> each[Count];
  if (block.across) {
    load_each(numbers + i, block.columns - i, each);
  } else {
    SAMEBITS_UNROLL
    for (vec<T>& v : each) v = broadcast(numbers[row]);
  }
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Count; ++k) {
    u[k] = Multiplies ? multiply(u[k], each[k]) : subtract(u[k], each[k]);
  }
}

template <std::size_t Count, real T>
SAMEBITS_LANEWISE void compute_vectors(const term_block<T>& block, std::size_t row,
                                       std::size_t i) noexcept {
  const axis_terms<T>& terms = block.terms;
  const T* const x = block.x.data + row * block.x.pitch + i;
  const std::size_t ahead = block.across ? bytes_ahead(block.x.pitch * sizeof(T)) : 4096;
  vec<T> u[Count];
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < sizeof u; k += cache_line) read_ahead(x, ahead + k);
  load_each(x, block.columns - i, u);
  take_numbers<true>(block, terms.zoom, row, i, u);
  take_numbers<false>(block, terms.shift, row, i, u);
  if (terms.form == axis_form::square) {
    SAMEBITS_UNROLL
    for (vec<T>& v : u) v = multiply(v, v);
  } else if (terms.form == axis_form::absolute) {
    SAMEBITS_UNROLL
    for (vec<T>& v : u) v = and_bits(v, ~float_format<T>::sign);
  }
  T* const to = block.out + row * block.columns + i;
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Count; ++k) store(to + k * lanes<T>, u[k]);
}

template <real T>
SAMEBITS_ENTRY void compute_block(const term_block<T>& given) noexcept {
  const term_block<T> block = given;  // a copy that the stores cannot change
  for (std::size_t row = 0; row < block.rows; ++row) {
    std::size_t i = 0;
    if constexpr (has_lanes) {
      for (; i + 4 * lanes<T> <= block.columns; i += 4 * lanes<T>)
        compute_vectors<4>(block, row, i);
    }
    for (; i < block.columns; i += lanes<T>) compute_vectors<1>(block, row, i);
  }
}
