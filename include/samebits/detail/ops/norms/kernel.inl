// The sums and the results of a tile of planes. It has lines of neighbouring elements, each of
// which is part of a plane, or one position of several.

/// The numbers of the planes from `i` on, or those of that plane in every lane.
template <bool Same, real T>
SAMEBITS_LANEWISE plane_numbers<T> numbers_at(const plane_tile<T>& tile, std::size_t i) noexcept {
  const T* const from = tile.numbers + i;
  const std::size_t pitch = tile.numbers_pitch;
  return {load_numbers<Same>(from),
          load_numbers<Same>(from + pitch),
          load_numbers<Same>(from + 2 * pitch),
          load_numbers<Same>(from + 3 * pitch),
          load_numbers<Same>(from + 4 * pitch),
          load_numbers<Same>(from + 5 * pitch)};
}

template <plane_term Term, bool Whole, real T>
SAMEBITS_LANEWISE vec_pair<T> terms_at(const T* x, [[maybe_unused]] const T* dy,
                                       [[maybe_unused]] const T* weights, std::size_t i,
                                       std::size_t count, plane_numbers<T> plane) noexcept {
  if constexpr (Term == plane_term::element && Whole) return {load_once<T>(x + i), vec<T>{}};
  vec<T> gradient{};
  if constexpr (Term >= plane_term::product) gradient = load_some<Whole>(dy + i, count);
  if constexpr (Term == plane_term::weighted_moments) {
    plane.weight = load_some<Whole>(weights + i, count);
  }
  return plane_terms<Term, T>(plane, load_some<Whole>(x + i, count), gradient);
}

template <plane_term Term, int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> next_levels(vec_pair<T> left, vec_pair<T> right) noexcept {
  left.first = next_level<plus, T, Level>(left.first, right.first);
  if constexpr (is_pair<Term>) {
    in_turn(left.first);
    left.second = next_level<plus, T, Level>(left.second, right.second);
    in_turn(left.second);
  }
  return left;
}

/// `fold_group` of the terms from place `i` of a line.
template <plane_term Term, int Depth, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_plane(const plane_tile<T>& tile, const T* x, const T* dy,
                                         std::size_t i, plane_numbers<T> plane) noexcept {
  if constexpr (Depth == 0) {
    return terms_at<Term, true>(x, dy, tile.weights, i, 0, plane);
  } else {
    const vec_pair<T> left = fold_plane<Term, Depth - 1>(tile, x, dy, i, plane);
    return next_levels<Term, Depth - 1, T>(
        left, fold_plane<Term, Depth - 1>(tile, x, dy, i + (lanes<T> << (Depth - 1)), plane));
  }
}

/// The same for a group in which the line ends, as `fold_last_group`.
template <plane_term Term, int Depth, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_plane_end(const plane_tile<T>& tile, const T* x, const T* dy,
                                             std::size_t i, plane_numbers<T> plane) noexcept {
  const vec<T> padding = broadcast(identity<plus, T>());
  if constexpr (Depth == 0 && !has_lanes) {
    return {padding, padding};
  } else if constexpr (Depth == 0) {
    const std::size_t count = tile.width % lanes<T>;
    const vec_pair<T> terms = terms_at<Term, false>(x, dy, tile.weights, i, count, plane);
    const mask<T> is_inside = first_lanes<T>(count);
    return {select(is_inside, terms.first, padding), select(is_inside, terms.second, padding)};
  } else {
    constexpr std::size_t half = lanes<T> << (Depth - 1);
    const bool left_is_whole = (tile.width & half) != 0;
    vec_pair<T> whole{padding, padding};
    if (left_is_whole) whole = fold_plane<Term, Depth - 1>(tile, x, dy, i, plane);
    const vec_pair<T> rest =
        fold_plane_end<Term, Depth - 1>(tile, x, dy, i + (tile.width & half), plane);
    return left_is_whole ? next_levels<Term, Depth - 1, T>(whole, rest)
                         : next_levels<Term, Depth - 1, T>(rest, whole);
  }
}

/// Writes each line's subtrees of some power of two terms, padded to whole vectors, and returns how
/// many a line has. Those of a second term lie `second` further.
template <plane_term Term, real T>
SAMEBITS_ENTRY std::size_t shrink_planes(const plane_tile<T>& given, std::size_t second) noexcept {
  constexpr int depth = has_lanes ? group_depth<T> : 3;
  constexpr std::size_t group = lanes<T> << depth;
  const plane_tile<T> tile = given;
  const std::size_t whole = tile.width - tile.width % group;
  for (std::size_t line = 0; line < tile.lines; ++line) {
    const plane_numbers<T> plane = numbers_at<true>(tile, line);
    const T* const x = tile.x + line * tile.x_pitch;
    const T* const dy = tile.dy + line * tile.dy_pitch;
    T* out = tile.out + line * tile.out_pitch;
    for (std::size_t i = 0; i < whole; i += group, out += lanes<T>) {
      const vec_pair<T> trees = fold_plane<Term, depth>(tile, x, dy, i, plane);
      store(out, trees.first);
      if constexpr (is_pair<Term>) store(out + second, trees.second);
    }
    if (whole == tile.width) continue;
    const vec_pair<T> trees = fold_plane_end<Term, depth>(tile, x, dy, whole, plane);
    store(out, trees.first);
    if constexpr (is_pair<Term>) store(out + second, trees.second);
  }
  return divide_up(tile.width, group) * lanes<T>;
}

template <plane_term Term, real T>
SAMEBITS_LANEWISE vec_pair<T> added(vec_pair<T> a, vec_pair<T> b) noexcept {
  a.first = add(a.first, b.first);
  if constexpr (is_pair<Term>) a.second = add(a.second, b.second);
  return a;
}

/// At the full depth, lane k has the trees of a vector of line `line` + k. `x` and `dy` are the
/// places of the first of these, and move on: opaquely, or GCC keeps one for each line.
template <plane_term Term, int Depth, bool Whole, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_planes(const plane_tile<T>& tile, std::size_t line,
                                          std::size_t& x, std::size_t& dy) noexcept {
  if constexpr (Depth == 0) {
    const plane_numbers<T> plane = numbers_at<true>(tile, line);
    const vec_pair<T> terms =
        Whole ? fold_plane<Term, 0>(tile, tile.x + x, tile.dy + dy, 0, plane)
              : fold_plane_end<Term, 0>(tile, tile.x + x, tile.dy + dy, 0, plane);
    x = opaque_bits(x + tile.x_pitch);
    if constexpr (is_pair<Term>) dy = opaque_bits(dy + tile.dy_pitch);
    return terms;
  } else {
    const vec_pair<T> left = fold_planes<Term, Depth - 1, Whole>(tile, line, x, dy);
    return next_levels<Term, Depth - 1, T>(
        left, fold_planes<Term, Depth - 1, Whole>(tile, line + (1U << (Depth - 1)), x, dy));
  }
}

/// Writes the sum of each line to `out`, and that of a second term `second` further. The lines are
/// whole vectors in number, and no longer than `short_line`.
template <plane_term Term, real T>
SAMEBITS_ENTRY void sum_short_planes(const plane_tile<T>& given, std::size_t second) noexcept {
  const plane_tile<T> tile = given;
  vec_pair<T> subtrees[floor_log2(short_line) + 1];
  for (std::size_t line = 0; line < tile.lines; line += lanes<T>) {
    const T* const first_x = tile.x + line * tile.x_pitch;
    const T* const first_dy = tile.dy + line * tile.dy_pitch;
    std::size_t depth = 0;
    vec_pair<T> trees{};
    for (std::size_t i = 0; i < tile.width; i += lanes<T>) {
      if (i != 0) subtrees[depth++] = trees;
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < lanes<T> * sizeof(vec<T>); k += cache_line) {
        const std::size_t bytes = 2048 + i * sizeof(vec<T>) + k;
        if constexpr (Term != plane_term::squared_deviation) read_ahead(first_x, bytes);
        if constexpr (is_pair<Term>) read_ahead(first_dy, bytes);
      }
      std::size_t x = line * tile.x_pitch + i;
      std::size_t dy = is_pair<Term> ? line * tile.dy_pitch + i : 0;
      trees = i + lanes<T> <= tile.width
                  ? fold_planes<Term, lane_levels<T>, true>(tile, line, x, dy)
                  : fold_planes<Term, lane_levels<T>, false>(tile, line, x, dy);
      for (std::size_t pairs = i / lanes<T>; pairs % 2 == 1; pairs /= 2) {
        trees = added<Term, T>(subtrees[--depth], trees);
      }
    }
    while (depth != 0) trees = added<Term, T>(subtrees[--depth], trees);
    store(tile.out + line, trees.first);
    if constexpr (is_pair<Term>) store(tile.out + second + line, trees.second);
  }
}

/// The trees of `Lines` lines from `line` + `First` on, at place `i`. Unless `Whole`, the tile may
/// end first, either way. `planes` has the numbers of each line, or else of the place.
template <plane_term Term, bool ByLine, std::size_t First, std::size_t Lines, bool Whole, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_positions(const plane_tile<T>& tile, std::size_t line,
                                             std::size_t i,
                                             const plane_numbers<T>* planes) noexcept {
  if constexpr (Lines == 1) {
    const T* const x = tile.x + (line + First) * tile.x_pitch;
    const T* const dy = tile.dy + (line + First) * tile.dy_pitch;
    if constexpr (Whole && !ByLine) {
      read_ahead(x + i, 2048);
      if constexpr (Term >= plane_term::product) read_ahead(dy + i, 2048);
    }
    return terms_at<Term, Whole>(x, dy, tile.weights, i, smaller(tile.width - i, lanes<T>),
                                 planes[ByLine ? First : 0]);
  } else {
    constexpr std::size_t middle = Lines / 2;
    const vec_pair<T> upper =
        fold_positions<Term, ByLine, First, middle, Whole>(tile, line, i, planes);
    if (!Whole && line + First + middle >= tile.lines) return upper;
    return added<Term, T>(
        upper, fold_positions<Term, ByLine, First + middle, middle, Whole>(tile, line, i, planes));
  }
}

/// Joins the trees at place `i` to the `joins` subtrees from `to` on, which it replaces.
template <plane_term Term, bool ByLine, std::size_t Lines, bool Whole, real T>
SAMEBITS_LANEWISE void push_positions(const plane_tile<T>& tile, std::size_t line, std::size_t i,
                                      plane_numbers<T>* planes, T* to, std::size_t joins) noexcept {
  if constexpr (!ByLine) planes[0] = numbers_at<false>(tile, i);
  vec_pair<T> trees = fold_positions<Term, ByLine, 0, Lines, Whole>(tile, line, i, planes);
  for (const T* from = to + 2 * joins * tile.out_pitch; from != to;) {
    from -= 2 * tile.out_pitch;
    trees = added<Term, T>({load<T>(from + i), load<T>(from + tile.out_pitch + i)}, trees);
  }
  store(to + i, trees.first);
  if constexpr (is_pair<Term>) store(to + tile.out_pitch + i, trees.second);
}

/// Sums down the lines, which follow `before` others out of `length`. `out` has a pair of lines for
/// each set bit of the number of steps so far, and at the end one pair of results.
template <plane_term Term, bool ByLine, real T>
SAMEBITS_ENTRY void sum_positions(const plane_tile<T>& given, std::size_t before,
                                  std::size_t length) noexcept {
  constexpr std::size_t step = Term >= plane_term::product ? column_step / 2 : column_step;
  const plane_tile<T> tile = given;
  auto depth = static_cast<std::size_t>(__builtin_popcountll(before / step));
  for (std::size_t line = 0; line < tile.lines; line += step) {
    const std::size_t done = before + line;
    const std::size_t joins =
        done + step >= length ? depth : static_cast<std::size_t>(__builtin_ctzll(~(done / step)));
    T* const to = tile.out + 2 * (depth - joins) * tile.out_pitch;
    depth += 1 - joins;
    const std::size_t whole = line + step > tile.lines ? 0 : tile.width - tile.width % lanes<T>;
    plane_numbers<T> planes[ByLine ? step : 1];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < (ByLine ? step : 0); ++k)
      planes[k] = numbers_at<true>(tile, line + k);
    std::size_t i = 0;
    if constexpr (has_lanes) {
      for (; i < whole; i += lanes<T>) {
        push_positions<Term, ByLine, step, true>(tile, line, i, planes, to, joins);
      }
    }
    for (; i < tile.width; i += lanes<T>) {
      push_positions<Term, ByLine, step, false>(tile, line, i, planes, to, joins);
    }
  }
}

template <plane_map Map, bool Whole, real T>
SAMEBITS_LANEWISE vec<T> plane_result(const plane_tile<T>& tile, std::size_t line, std::size_t i,
                                      plane_numbers<T> plane) noexcept {
  const std::size_t count = tile.width - i;
  vec<T> dy{};
  if constexpr (Map != plane_map::normalized) {
    dy = load_some<Whole>(tile.dy + line * tile.dy_pitch + i, count);
  }
  if constexpr (Map == plane_map::weighted_gradient) {
    plane.weight = load_some<Whole>(tile.weights + i, count);
  }
  return mapped<Map, T>(plane, load_some<Whole>(tile.x + line * tile.x_pitch + i, count), dy);
}

template <real T>
SAMEBITS_LANEWISE void make_nans_canonical(const plane_tile<T>& tile) noexcept {
  for (std::size_t line = 0; line < tile.lines; ++line) {
    T* const out = tile.out + line * tile.out_pitch;
    for (std::size_t i = 0; i < tile.width; i += lanes<T>) {
      const std::size_t count = smaller(tile.width - i, lanes<T>);
      store_rounded(out + i, with_canonical_nans<T>(load_stored(out + i, count)), count);
    }
  }
}

/// A masked store is slow, so a line's last vector overlaps the one before. In place, it has to be
/// read first. The sum of the results tells whether there may be a NaN, at less cost than a test.
template <plane_map Map, real T>
SAMEBITS_ENTRY void map_planes(const plane_tile<T>& given) noexcept {
  const plane_tile<T> tile = given;
  if (has_lanes && tile.width < lanes<T>) {
    for (std::size_t line = 0; line < tile.lines; ++line) {
      const vec<T> some = plane_result<Map, false>(tile, line, 0, numbers_at<true>(tile, line));
      store_rounded(tile.out + line * tile.out_pitch, with_canonical_nans<T>(some), tile.width);
    }
    return;
  }
  const std::size_t end = tile.width - lanes<T>;
  vec<T> total{};
  for (std::size_t line = 0; line < tile.lines; ++line) {
    const plane_numbers<T> plane = numbers_at<true>(tile, line);
    T* const out = tile.out + line * tile.out_pitch;
    const vec<T> last = plane_result<Map, true>(tile, line, end, plane);
    vec<T> of_line = last;
    std::size_t i = 0;
    for (; i + lanes<T> < end; i += 2 * lanes<T>) {
      const vec<T> left = plane_result<Map, true>(tile, line, i, plane);
      const vec<T> right = plane_result<Map, true>(tile, line, i + lanes<T>, plane);
      store(out + i, left);
      store(out + i + lanes<T>, right);
      of_line = add(of_line, add(left, right));
    }
    if (i < end) {
      const vec<T> odd = plane_result<Map, true>(tile, line, i, plane);
      store(out + i, odd);
      of_line = add(of_line, odd);
    }
    store(out + end, last);
    total = add(total, of_line);
  }
  if (!all(where_finite<T>(total))) make_nans_canonical(tile);
}

/// A few lines share each load of the planes' numbers.
template <plane_map Map, real T>
SAMEBITS_ENTRY void map_positions(const plane_tile<T>& given) noexcept {
  constexpr std::size_t step = 4;
  const plane_tile<T> tile = given;
  const std::size_t whole = tile.width - tile.width % lanes<T>;
  for (std::size_t first = 0; first < tile.lines; first += step) {
    const std::size_t end = smaller(first + step, tile.lines);
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      const plane_numbers<T> plane = numbers_at<false>(tile, i);
      for (std::size_t line = first; line < end; ++line) {
        store(tile.out + line * tile.out_pitch + i,
              with_canonical_nans<T>(plane_result<Map, true>(tile, line, i, plane)));
      }
    }
    for (std::size_t line = first; whole != tile.width && line < end; ++line) {
      store_rounded(tile.out + line * tile.out_pitch + whole,
                    with_canonical_nans<T>(plane_result<Map, false>(
                        tile, line, whole, numbers_at<false>(tile, whole))),
                    tile.width - whole);
    }
  }
}

template <real T>
SAMEBITS_ENTRY void multiply_by(T* x, const T* factors, std::size_t count) noexcept {
  std::size_t i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    store(x + i, multiply(load<T>(x + i), load<T>(factors + i)));
  }
  for (; i < count; ++i) x[i] = pinned::multiply(x[i], factors[i]);
}

template <plane_term Term, real T>
inline plane_sum_kernels<T> kernels_for_sums() noexcept {
  plane_sum_kernels<T> kernels{shrink_planes<Term, T>,     nullptr, nullptr, nullptr, is_pair<Term>,
                               Term >= plane_term::product};
  if constexpr (Term != plane_term::weighted_moments) {
    kernels.across = sum_positions<Term, false, T>;
  }
  if constexpr (has_lanes && Term != plane_term::weighted_moments && Term != plane_term::product) {
    kernels.sideways = sum_short_planes<Term, T>;
  }
  if constexpr (Term == plane_term::moments) kernels.down_rows = sum_positions<Term, true, T>;
  return kernels;
}

template <plane_map Map, real T>
inline plane_map_kernel<T> kernel_for_map([[maybe_unused]] bool across) noexcept {
  if constexpr (Map != plane_map::weighted_gradient) {
    if (across) return map_positions<Map, T>;
  }
  return map_planes<Map, T>;
}
