// The terms of a tile of rows, the updates of their numbers, and the tree of one row's terms.

/// The first `count` lanes, which unless `Whole` are fewer than a vector has.
template <bool Whole, real T>
SAMEBITS_LANEWISE vec<T> load_some(const T* from, std::size_t count) noexcept {
  return Whole ? load<T>(from) : load_stored(from, count);
}

/// The terms of `x`. `weight` and `bias` count only if the tile has them.
template <row_term Term, real T>
SAMEBITS_LANEWISE vec<T> tile_terms([[maybe_unused]] const term_tile<T>& tile, row_state<T> row,
                                    vec<T> x, [[maybe_unused]] vec<T> weight,
                                    [[maybe_unused]] vec<T> bias) noexcept {
  vec<T> terms = term_lanes<Term, T>(row, x);
  if constexpr (Term == row_term::standardized) {
    if (tile.weight != nullptr) terms = multiply(terms, weight);
    if (tile.bias != nullptr) terms = add(terms, bias);
  }
  return Term >= row_term::share ? with_canonical_nans<T>(terms) : terms;
}

/// `count` weights or biases from `column` on, or that one in every lane.
template <row_term Term, bool Same, bool Whole, real T>
SAMEBITS_LANEWISE vec<T> load_parameter(const T* from, std::size_t column,
                                        std::size_t count) noexcept {
  if (Term != row_term::standardized || from == nullptr) return vec<T>{};
  return Same ? broadcast(from[column]) : load_some<Whole>(from + column, count);
}

/// The terms from place `i` of one line. If `Across`, that is a column, and `row` does not count.
template <row_term Term, bool Across, bool Whole, real T>
SAMEBITS_LANEWISE void compute_lanes(const term_tile<T>& tile, std::size_t line, std::size_t i,
                                     row_state<T> row) noexcept {
  const std::size_t count = tile.width - i;
  const std::size_t column = Across ? line : i;
  if constexpr (Across) row = {load<T>(tile.shift + i), load<T>(tile.scale + i)};
  const vec<T> terms =
      tile_terms<Term>(tile, row, load_some<Whole>(tile.x + line * tile.x_pitch + i, count),
                       load_parameter<Term, Across, Whole>(tile.weight, column, count),
                       load_parameter<Term, Across, Whole>(tile.bias, column, count));
  T* const to = tile.out + line * tile.out_pitch + i;
  if constexpr (Whole) {
    store(to, terms);
  } else {
    store_rounded(to, terms, count);
  }
}

#if SAMEBITS_VECTOR_BYTES != 0

inline constexpr std::size_t widest_packed = 64;

/// Repeats `width` values, if there are any, so that a vector can start at each.
template <real T>
SAMEBITS_LANEWISE void repeat(const T* values, std::size_t width, T* to) noexcept {
  if (values == nullptr) return;
  for (std::size_t i = 0, k = 0; i < width + lanes<T>; ++i, k = k + 1 == width ? 0 : k + 1) {
    to[i] = values[k];
  }
}

template <real T>
SAMEBITS_LANEWISE vec<T> spread(vec<T> values, u32s order) noexcept {
  return as<vec<T>>(pick(as<u32s>(values), order));
}

/// Takes narrow lines that adjoin as one array, which fills every lane. Apart, a load in place
/// would also wait for the masked store before it. `lines` is a multiple of the number of lanes.
template <row_term Term, bool Across, real T>
SAMEBITS_LANEWISE void compute_packed(const term_tile<T>& tile, std::size_t lines) noexcept {
  constexpr std::uint32_t words = sizeof(T) / 4;
  constexpr bool weighs = Term == row_term::standardized;
  T by_place[2][widest_packed + lanes<T>];
  if constexpr (Across || weighs) {
    repeat(Across ? tile.shift : tile.weight, tile.width, by_place[0]);
    repeat(Across ? tile.scale : tile.bias, tile.width, by_place[1]);
  }
  const auto width = static_cast<std::uint32_t>(tile.width);
  const std::uint32_t inverse = 65536 / width + 1;
  const u32s numbers = lane_numbers<std::uint32_t>();
  const u32s fractions = numbers / words * inverse;
  const std::uint32_t lines_on = std::uint32_t{lanes<T>} / width;
  const std::uint32_t places_on = std::uint32_t{lanes<T>} % width;
  std::uint32_t place = 0;
  for (std::size_t i = 0, line = 0; line < lines; i += lanes<T>) {
    const u32s order = ((fractions + place * inverse) >> 16) * words + numbers % words;
    row_state<T> row{};
    vec<T> weight{};
    vec<T> bias{};
    if constexpr (Across) {
      const std::size_t count = smaller(lines - line, lanes<T>);
      row = {load<T>(by_place[0] + place), load<T>(by_place[1] + place)};
      weight = spread<T>(load_parameter<Term, false, false>(tile.weight, line, count), order);
      bias = spread<T>(load_parameter<Term, false, false>(tile.bias, line, count), order);
    } else {
      row = {spread<T>(load<T>(tile.shift + line), order),
             spread<T>(load<T>(tile.scale + line), order)};
      if (weighs && tile.weight != nullptr) weight = load<T>(by_place[0] + place);
      if (weighs && tile.bias != nullptr) bias = load<T>(by_place[1] + place);
    }
    store(tile.out + i, tile_terms<Term>(tile, row, load<T>(tile.x + i), weight, bias));
    place += places_on;
    const std::uint32_t wraps = place >= width ? 1 : 0;
    place -= wraps * width;
    line += lines_on + wraps;
  }
}

#endif

template <row_term Term, bool Across, real T>
SAMEBITS_ENTRY void compute_lines(const term_tile<T>& given) noexcept {
  const term_tile<T> tile = given;  // a copy that the stores cannot change
  const std::size_t whole = tile.width - tile.width % lanes<T>;
  std::size_t line = 0;
#if SAMEBITS_VECTOR_BYTES != 0
  if constexpr (Term != row_term::rescaled_square) {
    if (whole != tile.width && tile.width < widest_packed && tile.lines >= 2 * lanes<T> &&
        tile.x_pitch == tile.width && tile.out_pitch == tile.width) {
      line = tile.lines - tile.lines % lanes<T>;
      compute_packed<Term, Across>(tile, line);
    }
  }
#endif
  for (; line < tile.lines; ++line) {
    row_state<T> row{};
    if constexpr (!Across) row = {broadcast(tile.shift[line]), broadcast(tile.scale[line])};
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      compute_lanes<Term, Across, true>(tile, line, i, row);
    }
    if (whole != tile.width) compute_lanes<Term, Across, false>(tile, line, whole, row);
  }
}

/// The tree of the terms of the first `lines` of `Lines` columns, for the rows from `x` on.
template <row_term Term, std::size_t Lines, real T>
SAMEBITS_LANEWISE vec<T> fold_term_lines(const T* x, std::size_t pitch, std::size_t lines,
                                         std::size_t count, row_state<T> row) noexcept {
  if constexpr (Lines == 1) {
    if constexpr (lanes<T> > 1) prefetch(x, column_step * pitch * sizeof(T));
    return term_lanes<Term, T>(row, load_stored(x, count));
  } else {
    constexpr std::size_t middle = Lines / 2;
    const vec<T> left = fold_term_lines<Term, middle>(x, pitch, lines, count, row);
    if (lines <= middle) return left;
    return add(
        left, fold_term_lines<Term, middle>(x + middle * pitch, pitch, lines - middle, count, row));
  }
}

/// Writes one line of subtrees for each `column_step` columns of terms.
template <row_term Term, real T>
SAMEBITS_ENTRY void compute_subtrees(const term_tile<T>& given) noexcept {
  const term_tile<T> tile = given;
  T* to = tile.out;
  for (std::size_t line = 0; line < tile.lines; line += column_step, to += tile.out_pitch) {
    for (std::size_t i = 0; i < tile.width; i += lanes<T>) {
      const std::size_t count = smaller(tile.width - i, lanes<T>);
      const vec<T> tree = fold_term_lines<Term, column_step, T>(
          tile.x + line * tile.x_pitch + i, tile.x_pitch, tile.lines - line, count,
          {load<T>(tile.shift + i), load<T>(tile.scale + i)});
      if (count == lanes<T>) {
        store(to + i, tree);
      } else {
        store_rounded(to + i, tree, count);
      }
    }
  }
}

/// The arrays are padded to whole vectors. A NaN in `shift` becomes the canonical one.
template <row_update Update, real T>
SAMEBITS_ENTRY void update_each(const T* totals, std::size_t count, const row_constants<T>& given,
                                T* shift, T* scale) noexcept {
  const row_constants<T> constants = given;
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const row_state<T> row = updated_lanes<Update, T>({load<T>(shift + i), load<T>(scale + i)},
                                                      load<T>(totals + i), constants);
    store(shift + i, with_canonical_nans<T>(row.shift));
    store(scale + i, row.scale);
  }
}

/// `fold_group` of the terms of the elements at `x`.
template <row_term Term, int Depth, real T>
SAMEBITS_LANEWISE vec<T> fold_terms(const T* x, row_state<T> row) noexcept {
  if constexpr (sizeof(vec<T>) << Depth == cache_line) fetch_ahead(leaves<T, false>{x, nullptr}, 0);
  if constexpr (Depth == 0) {
    return term_lanes<Term, T>(row, load<T>(x));
  } else {
    const vec<T> left = fold_terms<Term, Depth - 1>(x, row);
    const vec<T> right = fold_terms<Term, Depth - 1>(x + (lanes<T> << (Depth - 1)), row);
    return next_level<plus, T, Depth - 1>(left, right);
  }
}

/// The sum of squares of either kind. `count` is from 1 to `tree_tile<T>`.
template <row_term Term, real T>
SAMEBITS_ENTRY T fold_squares(const T* x, std::size_t count, T shift, T scale) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  const row_state<T> row{broadcast(shift), broadcast(scale)};
  alignas(cache_line) T subtrees[tree_tile<T> >> depth];
  const std::size_t whole = count - count % group;
  for (std::size_t i = 0; i < whole; i += group) {
    store(subtrees + (i >> depth), fold_terms<Term, depth>(x + i, row));
  }
  if (whole != count) {
    alignas(cache_line) T last[group];
    const std::size_t rest = count - whole;
    for (std::size_t i = 0; i < rest; i += lanes<T>) {
      store(last + i,
            term_lanes<Term, T>(row, load_stored(x + whole + i, smaller(rest - i, lanes<T>))));
    }
    if (whole == 0) return fold_reals<plus, T, false>(rest, last);
    store(subtrees + (whole >> depth),
          fold_last_group<plus, depth>(leaves<T, false>{last, nullptr}, 0, rest));
  }
  return fold_reals<plus, T, false>(divide_up(count, std::size_t{1} << depth), subtrees);
}
