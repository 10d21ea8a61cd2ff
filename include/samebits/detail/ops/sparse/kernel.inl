// The sparse product under the tree. The products of many rows are made in one loop, and then each
// lane folds a row of them. So no branch depends on the length of a single row.

template <real T, class Index, std::size_t... Lane>
SAMEBITS_LANEWISE vec<T> load_picked(const T* x, const Index* picks,
                                     std::index_sequence<Lane...> /*each*/) noexcept {
  return vec<T>{x[picks[Lane]]...};
}

/// Whether none of `Count` columns is above `last`. The halves of 64-bit ones are compared apart,
/// which is far quicker, and says no without cause only if `last` needs both.
template <std::size_t Count, class Index>
SAMEBITS_LANEWISE bool surely_at_most(const Index* columns, Index last) noexcept {
  using word = std::conditional_t<has_lanes && sizeof(Index) == 8, std::uint32_t, lane_t<Index>>;
  vec<word> greatest = load<word>(columns);
  SAMEBITS_UNROLL
  for (std::size_t i = lanes<lane_t<Index>>; i < Count; i += lanes<lane_t<Index>>) {
    greatest = greater(greatest, load<word>(columns + i));
  }
  return all(is_at_most(greatest, as<vec<word>>(broadcast<lane_t<Index>>(last))));
}

/// Writes the products of `count` entries from `first` on, or returns false for a bad column.
template <real T, class Start, class Index>
SAMEBITS_ENTRY bool multiply_entries(const sparse_job<T, Start, Index>& job, std::size_t first,
                                     std::size_t count, T* out) noexcept {
  const std::size_t width = job.structure.columns.word_limit(job.structure.width);
  if (width == 0) return count == 0;
  const auto last_column = static_cast<Index>(smaller<std::size_t>(width - 1, highest<Index>));
  const Index* const columns = job.structure.columns.words + first;
  const T* const values = job.values + first;
  const T* const x = job.x;
  constexpr std::size_t step = larger(entry_step, lanes<lane_t<Index>>);
  constexpr std::size_t ahead = 2 * entry_batch;
  const bool is_far = job.structure.entries >= far_entries;
  std::size_t k = 0;
  for (; k + step <= count; k += step) {
    if (!surely_at_most<step>(columns + k, last_column)) [[unlikely]] {
      for (std::size_t i = k; i < k + step; ++i) {
        if (columns[i] > last_column) return false;
      }
    }
    if (is_far) {
      SAMEBITS_UNROLL
      for (std::size_t i = 0; i < step; i += cache_line / larger(sizeof(T), sizeof(Index))) {
        if (i * sizeof(Index) % cache_line == 0) read_ahead(columns + k + i, ahead * sizeof(Index));
        if (i * sizeof(T) % cache_line == 0) read_ahead(values + k + i, ahead * sizeof(T));
      }
    }
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < step; i += lanes<T>) {
      const vec<T> picked = load_picked(x, columns + k + i, std::make_index_sequence<lanes<T>>{});
      store(out + k + i, multiply(load<T>(values + k + i), picked));
    }
  }
  for (; k < count; ++k) {
    if (columns[k] > last_column) return false;
    // A scalar product would be built for the file's instruction set, and not for this one.
    out[k] = lane<T>(multiply(broadcast(values[k]), broadcast(x[columns[k]])), 0);
  }
  return true;
}

/// The lengths of rows, as wide as their elements.
template <real T>
using length_t = std::make_signed_t<bits_t<T>>;

/// A row for each lane, in a tile, and the places in a row that a vector is loaded from.
template <real T>
struct tiled_rows {
  const T* starts[lanes<T>];
  const length_t<T>* lengths;
  signed_lanes<T> places;
};

template <bool, real T>
SAMEBITS_LANEWISE vec<T> load_row(const tiled_rows<T>& rows, std::size_t j, std::size_t i,
                                  vec<T> padding) noexcept {
  return as<vec<T>>(select(is_less(rows.places, rows.lengths[j]),
                           load<length_t<T>>(rows.starts[j] + i), as<signed_lanes<T>>(padding)));
}

/// The trees of the two vectors at element `i` of each row, or of one if no row has more. `left`
/// counts down the elements of each row.
template <real T>
SAMEBITS_LANEWISE vec<T> fold_two_vectors(tiled_rows<T>& rows, std::size_t i, signed_lanes<T>& left,
                                          vec<T> padding) noexcept {
  constexpr auto step = static_cast<length_t<T>>(lanes<T>);
  const vec<T> first = fold_sideways<plus, lane_levels<T>, false, T>(rows, 0, i, padding);
  left -= 2 * step;
  if (!any(is_greater(left, -step))) return first;
  rows.places += step;
  const vec<T> second =
      fold_sideways<plus, lane_levels<T>, false, T>(rows, 0, i + lanes<T>, padding);
  rows.places += step;
  return add(first, second);
}

/// Writes the trees of the `count` rows that follow each other in `tile`, in whole vectors.
template <real T>
SAMEBITS_ENTRY void fold_tiled_rows(const T* tile, const length_t<T>* lengths, std::size_t count,
                                    T* out) noexcept {
  const vec<T> padding = broadcast(identity<plus, T>());
  vec<T> subtrees[floor_log2(short_line)];
  for (std::size_t j = 0; j < count; j += lanes<T>) {
    tiled_rows<T> rows{{}, lengths + j, lane_numbers<length_t<T>>()};
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < lanes<T>; ++k) {
      rows.starts[k] = tile;
      tile += lengths[j + k];
    }
    read_ahead(out + j, 1024);
    signed_lanes<T> left = load<length_t<T>>(lengths + j);
    const mask<T> is_empty = is_equal(left, 0);
    vec<T> tree = fold_two_vectors<T>(rows, 0, left, padding);
    std::size_t depth = 0;
    for (std::size_t done = 1; any(is_greater(left, 0)); ++done) {
      subtrees[depth++] = tree;
      tree = fold_two_vectors<T>(rows, done * 2 * lanes<T>, left, padding);
      for (std::size_t pairs = done; pairs % 2 == 1; pairs /= 2) {
        tree = add(subtrees[--depth], tree);
      }
    }
    while (depth != 0) tree = add(subtrees[--depth], tree);
    store(out + j,
          select(is_empty, signed_lanes<T>{}, as<signed_lanes<T>>(with_canonical_nans<T>(tree))));
  }
}

template <class Length, class Sizes>
SAMEBITS_LANEWISE void store_lengths(Length* to, Sizes sizes) noexcept {
  using size = lane_of<Sizes>;
  if constexpr (has_lanes && sizeof(Length) == 8 && sizeof(size) == 4) {
    // GCC's conversion would go through the stack.
    const vec_pair<size> wide = interleave<size>(sizes, Sizes{});
    store(to, wide.first);
    store(to + lanes<Length>, wide.second);
  } else {
    store_as(to, sizes);
  }
}

/// Writes rows from `row` on, and returns the first that it has left: `last`, a row that is longer
/// than `short_line`, or one near a fault. The rows must end by entry `stop`.
template <real T, class Start, class Index>
SAMEBITS_ENTRY std::size_t multiply_short_rows(const sparse_job<T, Start, Index>& job,
                                               std::size_t row, std::size_t last, std::size_t stop,
                                               T* out) noexcept {
  using held = lane_t<Start>;
  constexpr std::size_t step = lanes<held>;
  constexpr std::size_t group = larger(step, lanes<T>);
  constexpr std::size_t most_rows = 128;
  alignas(cache_line) length_t<T> lengths[most_rows + group];
  alignas(cache_line) T tile[entry_batch + (group + 2) * short_line];
  while (row < last) {
    const Start* const starts = job.structure.starts.words + row;
    const std::size_t most = smaller(last - row, most_rows);
    const std::size_t first = starts[0];
    std::size_t count = 0;
    bool is_full = false;
    // Starts that decrease may give short sizes here, but then `end` is below `first`. Only bytes
    // could come round again.
    while (sizeof(Start) > 1 && !is_full && count + step <= most) {
      const vec<held> sizes = load<held>(starts + count + 1) - load<held>(starts + count);
      if (!all(is_at_most(sizes, short_line))) break;
      store_lengths(lengths + count, sizes);
      count += step;
      is_full = count % group == 0 && starts[count] - first >= entry_batch;
    }
    for (; count < most && starts[count] - first < entry_batch; ++count) {
      const std::size_t size = std::size_t{starts[count + 1]} - starts[count];
      if (size > short_line) break;
      lengths[count] = static_cast<length_t<T>>(size);
    }
    const std::size_t end = starts[count];
    if (count == 0 || end < first || end > stop) break;
    store(lengths + count, signed_lanes<T>{});
    const std::size_t whole = divide_up(end - first, entry_step) * entry_step;
    if (!multiply_entries(job, first, smaller(whole, stop - first), tile)) break;
    if (divide_up(count, lanes<T>) * lanes<T> <= last - row) {
      fold_tiled_rows(tile, lengths, count, out + row);
    } else {  // what follows is another task's
      alignas(cache_line) T trees[most_rows];
      fold_tiled_rows(tile, lengths, count, trees);
      __builtin_memcpy(out + row, trees, count * sizeof(T));
    }
    row += count;
  }
  return row;
}
