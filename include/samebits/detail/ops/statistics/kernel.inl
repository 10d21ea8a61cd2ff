// The terms of a tile of rows, the lowest levels of their trees, and the updates of their numbers.

/// The first `count` lanes, which unless `Whole` are fewer than a vector has.
template <bool Whole, real T>
SAMEBITS_LANEWISE vec<T> load_some(const T* from, std::size_t count) noexcept {
  return Whole ? load<T>(from) : load_stored(from, count);
}

template <bool Same, real T>
SAMEBITS_LANEWISE vec<T> load_numbers(const T* from) noexcept {
  return Same ? broadcast(*from) : load<T>(from);
}

/// What a term needs of the numbers of the rows from `i` on, or of that row's in every lane.
template <row_term Term, bool Same, real T>
SAMEBITS_LANEWISE row_state<T> states_at(const row_arrays<const T>& rows, std::size_t i) noexcept {
  row_state<T> row{};
  row.shift = load_numbers<Same>(rows.shift + i);
  row.scale = load_numbers<Same>(rows.scale + i);
  if constexpr (reads_whole_state<Term>) {
    row.zoom = load_numbers<Same>(rows.zoom + i);
    row.rest = load_numbers<Same>(rows.rest + i);
  }
  return row;
}

/// The terms of `x`. `weight` and `bias` count only if the tile has them.
template <row_term Term, real T>
SAMEBITS_LANEWISE vec<T> tile_terms([[maybe_unused]] const term_tile<T>& tile, row_state<T> row,
                                    vec<T> x, [[maybe_unused]] vec<T> weight,
                                    [[maybe_unused]] vec<T> bias) noexcept {
  vec<T> terms = term_lanes<Term, T>(row, x);
  if constexpr (is_weighted<Term>) {
    if (tile.weight != nullptr) terms = multiply(terms, weight);
    if (tile.bias != nullptr) terms = add(terms, bias);
  }
  return Term >= row_term::share ? with_canonical_nans<T>(terms) : terms;
}

/// `count` weights or biases from `column` on, or that one in every lane.
template <row_term Term, bool Same, bool Whole, real T>
SAMEBITS_LANEWISE vec<T> load_parameter(const T* from, std::size_t column,
                                        std::size_t count) noexcept {
  if (!is_weighted<Term> || from == nullptr) return vec<T>{};
  return Same ? broadcast(from[column]) : load_some<Whole>(from + column, count);
}

/// The terms from place `i` of one line. If `Across`, that is a column, and `row` does not count.
template <row_term Term, bool Across, bool Whole, real T>
SAMEBITS_LANEWISE void compute_lanes(const term_tile<T>& tile, std::size_t line, std::size_t i,
                                     row_state<T> row) noexcept {
  const std::size_t count = tile.width - i;
  const std::size_t column = Across ? line : i;
  if constexpr (Across) row = states_at<Term, false>(tile.rows, i);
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

inline constexpr std::size_t widest_packed = 64;

/// Repeats `width` values, if there are any, so that a vector can start at each.
template <real T>
SAMEBITS_LANEWISE void repeat(const T* values, std::size_t width, T* to) noexcept {
  if (values == nullptr) return;
  for (std::size_t i = 0, k = 0; i < width + lanes<T>; ++i, k = k + 1 == width ? 0 : k + 1) {
    to[i] = values[k];
  }
}

/// Takes narrow lines that adjoin as one array, which fills every lane. Apart, a load in place
/// would also wait for the masked store before it. `lines` is a multiple of the number of lanes.
template <row_term Term, bool Across, real T>
SAMEBITS_LANEWISE void compute_packed(const term_tile<T>& tile, std::size_t lines) noexcept {
  constexpr std::uint32_t words = sizeof(T) / 4;
  constexpr bool weighs = is_weighted<Term>;
  T by_place[2][widest_packed + lanes<T>];
  if constexpr (Across || weighs) {
    repeat(Across ? tile.rows.shift : tile.weight, tile.width, by_place[0]);
    repeat(Across ? tile.rows.scale : tile.bias, tile.width, by_place[1]);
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
      row.shift = load<T>(by_place[0] + place);
      row.scale = load<T>(by_place[1] + place);
      weight = pick(load_parameter<Term, false, false>(tile.weight, line, count), order);
      bias = pick(load_parameter<Term, false, false>(tile.bias, line, count), order);
    } else {
      row.shift = pick(load<T>(tile.rows.shift + line), order);
      row.scale = pick(load<T>(tile.rows.scale + line), order);
      if (weighs && tile.weight != nullptr) weight = load<T>(by_place[0] + place);
      if (weighs && tile.bias != nullptr) bias = load<T>(by_place[1] + place);
    }
    store(tile.out + i, tile_terms<Term>(tile, row, load<T>(tile.x + i), weight, bias));
    place += places_on;
    line += lines_on + (place >= width ? 1 : 0);
    place = smaller(place, place - width);  // the difference is huge unless a line has ended
  }
}

template <row_term Term, bool Across, real T>
SAMEBITS_ENTRY void compute_lines(const term_tile<T>& given) noexcept {
  const term_tile<T> tile = given;  // a copy that the stores cannot change
  const std::size_t whole = tile.width - tile.width % lanes<T>;
  std::size_t line = 0;
  if constexpr (has_lanes && !reads_whole_state<Term>) {
    if (whole != tile.width && tile.width < widest_packed && tile.lines >= 2 * lanes<T> &&
        tile.x_pitch == tile.width && tile.out_pitch == tile.width) {
      line = tile.lines - tile.lines % lanes<T>;
      compute_packed<Term, Across>(tile, line);
    }
  }
  for (; line < tile.lines; ++line) {
    row_state<T> row{};
    if constexpr (!Across) row = states_at<Term, true>(tile.rows, line);
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      compute_lanes<Term, Across, true>(tile, line, i, row);
    }
    if (whole != tile.width) compute_lanes<Term, Across, false>(tile, line, whole, row);
  }
}

/// The tree of the terms of the first `lines` of `Lines` columns, for `count` rows from `x` on.
template <row_term Term, std::size_t Lines, bool Whole, real T>
SAMEBITS_LANEWISE vec<T> fold_term_lines(const T* x, std::size_t pitch, std::size_t lines,
                                         std::size_t count, row_state<T> row) noexcept {
  if constexpr (Lines == 1) {
    read_ahead(x, column_step * pitch * sizeof(T));
    return term_lanes<Term, T>(row, load_some<Whole>(x, count));
  } else {
    constexpr std::size_t middle = Lines / 2;
    const vec<T> left = fold_term_lines<Term, middle, Whole>(x, pitch, lines, count, row);
    if (lines <= middle) return left;
    return add(left, fold_term_lines<Term, middle, Whole>(x + middle * pitch, pitch, lines - middle,
                                                          count, row));
  }
}

/// Writes one line of subtrees for each `column_step` columns of terms.
template <row_term Term, real T>
SAMEBITS_ENTRY void shrink_columns(const term_tile<T>& given) noexcept {
  const term_tile<T> tile = given;
  const std::size_t rest = tile.width % lanes<T>;
  const std::size_t whole = tile.width - rest;
  T* to = tile.out;
  for (std::size_t line = 0; line < tile.lines; line += column_step, to += tile.out_pitch) {
    const T* const x = tile.x + line * tile.x_pitch;
    const std::size_t lines = tile.lines - line;
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      store(to + i, fold_term_lines<Term, column_step, true, T>(
                        x + i, tile.x_pitch, lines, 0, states_at<Term, false>(tile.rows, i)));
    }
    if (rest == 0) continue;
    store_rounded(
        to + whole,
        fold_term_lines<Term, column_step, false, T>(x + whole, tile.x_pitch, lines, rest,
                                                     states_at<Term, false>(tile.rows, whole)),
        rest);
  }
}

/// The arrays are padded to whole vectors. A NaN in `shift` becomes the canonical one.
template <row_update Update, real T>
SAMEBITS_ENTRY bool update_each(const T* totals, std::size_t count, const row_constants<T>& given,
                                const row_arrays<T>& arrays) noexcept {
  const row_constants<T> constants = given;
  const row_arrays<T> rows = arrays;
  vec<bits_t<T>> zooms{};
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const row_state<T> row = updated_lanes<Update, T>(
        states_at<row_term::element, false>(rows.from(0), i), load<T>(totals + i), constants);
    store(rows.shift + i, with_canonical_nans<T>(row.shift));
    store(rows.scale + i, row.scale);
    if constexpr (judges<Update>) {
      store(rows.zoom + i, row.zoom);
      zooms |= as<vec<bits_t<T>>>(row.zoom);
    }
  }
  return !all(is_equal(zooms, 0));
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

/// `shrink` for the terms of each row: writes its subtrees, padded to whole vectors, and returns
/// how many a row has.
template <row_term Term, real T>
SAMEBITS_ENTRY std::size_t shrink_rows(const term_tile<T>& given) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  const term_tile<T> tile = given;
  const std::size_t rest = tile.width % group;
  const std::size_t whole = tile.width - rest;
  for (std::size_t line = 0; line < tile.lines; ++line) {
    const row_state<T> row = states_at<Term, true>(tile.rows, line);
    const T* const x = tile.x + line * tile.x_pitch;
    T* const out = tile.out + line * tile.out_pitch;
    for (std::size_t i = 0; i < whole; i += group) {
      store(out + (i >> depth), fold_terms<Term, depth>(x + i, row));
    }
    if (rest == 0) continue;
    alignas(cache_line) T last[group];
    const T* terms = x + whole;
    if constexpr (Term != row_term::element) {
      for (std::size_t i = 0; i < rest; i += lanes<T>) {
        store(last + i,
              term_lanes<Term, T>(row, load_stored(terms + i, smaller(rest - i, lanes<T>))));
      }
      terms = last;
    }
    store(out + (whole >> depth),
          fold_last_group<plus, depth>(leaves<T, false>{terms, nullptr}, 0, rest));
  }
  return divide_up(tile.width, std::size_t{1} << depth);
}
