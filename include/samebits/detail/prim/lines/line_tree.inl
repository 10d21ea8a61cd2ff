// The trees of neighbouring columns, and of short rows. Each lane has a tree of its own.

/// `canonical` for each lane.
template <number T>
SAMEBITS_LANEWISE vec<T> canonical_lanes(vec<T> v) noexcept {
  if constexpr (integer<T>) {
    return v;
  } else {
    return with_canonical_nans<T>(v);
  }
}

/// The first `count` lanes from `from`, reading no further, and zeros.
template <number T>
SAMEBITS_LANEWISE vec<lane_t<T>> load_first(const T* from, std::size_t count) noexcept {
  return load_partial<T, vec<lane_t<T>>>(from, count);
}

/// The trees of the first `rows` of `Rows` rows, for a vector of columns or the first `width`.
template <class Op, std::size_t Rows, bool Whole, number T>
SAMEBITS_LANEWISE vec<lane_t<T>> fold_down(const T* x, std::size_t stride, std::size_t rows,
                                           std::size_t width, std::size_t ahead) noexcept {
  if constexpr (Rows == 1) {
    read_ahead(x, ahead);
    return Whole ? load<lane_t<T>>(x) : load_first(x, width);
  } else {
    constexpr std::size_t half = Rows / 2;
    const auto upper = fold_down<Op, half, Whole>(x, stride, rows, width, ahead);
    if (rows <= half) return upper;
    return combine_lanes<Op, lane_t<T>>(
        upper, fold_down<Op, half, Whole>(x + half * stride, stride, rows - half, width, ahead));
  }
}

/// Joins `tree` to the `count` subtrees that lie `pitch` apart from `to` on, the last one first.
template <class Op, number T>
SAMEBITS_LANEWISE vec<lane_t<T>> join_subtrees(vec<lane_t<T>> tree, const T* to, std::size_t count,
                                               std::size_t pitch) noexcept {
  while (count-- != 0)
    tree = combine_lanes<Op, lane_t<T>>(load<lane_t<T>>(to + count * pitch), tree);
  return tree;
}

/// Takes rows `first` to below `last` of `length`. `subtrees` has a row for each set bit of the
/// number of steps so far, the greatest first, and at the end one row of results.
template <pinned_operator Op, number T>
SAMEBITS_ENTRY void fold_columns(const T* x, std::size_t stride, std::size_t width,
                                 std::size_t first, std::size_t last, std::size_t length,
                                 T* subtrees, std::size_t pitch) noexcept {
  using held = lane_t<T>;
  const std::size_t ahead = bytes_ahead(stride * sizeof(T));
  const std::size_t whole = width - width % lanes<held>;
  auto depth = static_cast<std::size_t>(__builtin_popcountll(first / column_step));
  for (std::size_t i = first; i < last; i += column_step) {
    const T* const from = x + (i - first) * stride;
    const std::size_t rows = length - i;
    const bool is_last = rows <= column_step;
    const std::size_t joins =
        is_last ? depth : static_cast<std::size_t>(__builtin_ctzll(~(i / column_step)));
    T* const to = subtrees + (depth - joins) * pitch;
    depth += 1 - joins;
    if (is_last) {
      for (std::size_t j = 0; j < whole; j += lanes<held>) {
        const auto tree = fold_down<Op, column_step, true>(from + j, stride, rows, 0, 1024);
        store(to + j, canonical_lanes<held>(join_subtrees<Op>(tree, to + j, joins, pitch)));
      }
    } else {
      for (std::size_t j = 0; j < whole; j += lanes<held>) {
        const auto tree = fold_down<Op, column_step, true>(from + j, stride, column_step, 0, ahead);
        store(to + j, join_subtrees<Op>(tree, to + j, joins, pitch));
      }
    }
    if (whole != width) {
      auto tree =
          fold_down<Op, column_step, false>(from + whole, stride, rows, width - whole, ahead);
      tree = join_subtrees<Op>(tree, to + whole, joins, pitch);
      store(to + whole, is_last ? canonical_lanes<held>(tree) : tree);
    }
  }
}

/// A vector of row `j` from element `i` on. Unless `Whole`, the row may end before it does.
template <bool Whole, real T>
SAMEBITS_LANEWISE vec<T> load_row(const even_rows<T>& rows, std::size_t j, std::size_t i,
                                  vec<T> padding) noexcept {
  const T* const from = rows.x + j * rows.spacing + i;
  read_ahead(from, larger<std::size_t>(lanes<T> * sizeof(T) * rows.spacing, 4096));
  return Whole ? load_once<T>(from) : load_partial<T>(from, rows.length - i, padding);
}

template <bool, real T>
SAMEBITS_LANEWISE vec<T> load_row(const ragged_rows<T>& rows, std::size_t j, std::size_t i,
                                  vec<T> padding) noexcept {
  using word = std::make_signed_t<bits_t<T>>;
  const auto v = load<word>(rows.starts[j] + i);
  read_ahead(rows.starts[j] + i, 4096);
  const vec<word> places = lane_numbers<word>() + static_cast<word>(i);
  const mask<T> is_in_row = is_less(places, rows.lengths[j]);
  return as<vec<T>>(select(is_in_row, v, as<vec<word>>(padding)));
}

/// At the full depth, lane k is the tree of the vector at element `i` of row j + k.
template <class Op, int Depth, bool Whole, real T, class Rows>
SAMEBITS_LANEWISE vec<T> fold_sideways(const Rows& rows, std::size_t j, std::size_t i,
                                       vec<T> padding) noexcept {
  if constexpr (Depth == 0) {
    return load_row<Whole>(rows, j, i, padding);
  } else {
    const vec<T> left = fold_sideways<Op, Depth - 1, Whole, T>(rows, j, i, padding);
    const vec<T> right =
        fold_sideways<Op, Depth - 1, Whole, T>(rows, j + (1U << (Depth - 1)), i, padding);
    return next_level<Op, T, Depth - 1>(left, right);
  }
}

template <pinned_operator Op, real T, template <class> class Rows>
SAMEBITS_ENTRY void fold_short_rows(const Rows<T>& given, std::size_t count, T* out) noexcept {
  constexpr bool are_even = std::same_as<Rows<T>, even_rows<T>>;
  const Rows<T> rows = given;  // a copy that stores to `out` cannot change
  const vec<T> padding = broadcast(identity<Op, T>());
  vec<T> subtrees[floor_log2(longest_even_row) + 1];
  for (std::size_t j = 0; j < count; j += lanes<T>) {
    std::size_t longest = 0;
    if constexpr (are_even) {
      longest = rows.length;
    } else {
      for (std::size_t k = j; k < j + lanes<T>; ++k) longest = larger(longest, rows.lengths[k]);
    }
    std::size_t depth = 0;
    vec<T> tree = padding;
    for (std::size_t i = 0; i < longest; i += lanes<T>) {
      if (i != 0) subtrees[depth++] = tree;
      if (are_even && i + lanes<T> <= longest) {
        tree = fold_sideways<Op, lane_levels<T>, true, T>(rows, j, i, padding);
      } else {
        tree = fold_sideways<Op, lane_levels<T>, false, T>(rows, j, i, padding);
      }
      for (std::size_t pairs = i / lanes<T>; pairs % 2 == 1; pairs /= 2) {
        tree = combine_lanes<Op, T>(subtrees[--depth], tree);
      }
    }
    while (depth != 0) tree = combine_lanes<Op, T>(subtrees[--depth], tree);
    store(out + j, canonical_lanes<T>(tree));
  }
}

template <pinned_operator Op, real T>
SAMEBITS_ENTRY std::size_t shorten_row(const T* x, std::size_t count, T* out) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  const leaves<T, false> from{x, nullptr};
  std::size_t i = 0;
  for (; i + group <= count; i += group) store(out + (i >> depth), fold_group<Op, depth>(from, i));
  if (i != count) store(out + (i >> depth), fold_last_group<Op, depth>(from, i, count));
  return divide_up(count, std::size_t{1} << depth);
}
