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
  vec<T> gradient{};
  if constexpr (Term >= plane_term::product) gradient = load_some<Whole>(dy + i, count);
  if constexpr (Term == plane_term::weighted_moments) {
    plane.weight = load_some<Whole>(weights + i, count);
  }
  return plane_terms<Term, T>(plane, load_some<Whole>(x + i, count), gradient);
}

/// `fold_group` of the terms from place `i` of a line.
template <plane_term Term, int Depth, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_plane(const T* x, const T* dy, const T* weights, std::size_t i,
                                         plane_numbers<T> plane) noexcept {
  if constexpr (Depth == 0) {
    return terms_at<Term, true>(x, dy, weights, i, 0, plane);
  } else {
    vec_pair<T> left = fold_plane<Term, Depth - 1>(x, dy, weights, i, plane);
    if constexpr (is_pair<Term>) in_turn(left.second);
    const vec_pair<T> right =
        fold_plane<Term, Depth - 1>(x, dy, weights, i + (lanes<T> << (Depth - 1)), plane);
    left.first = next_level<plus, T, Depth - 1>(left.first, right.first);
    if constexpr (is_pair<Term>) {
      in_turn(left.first);
      left.second = next_level<plus, T, Depth - 1>(left.second, right.second);
    }
    return left;
  }
}

/// Writes each line's subtrees of some power of two terms, padded to whole vectors, and returns how
/// many a line has. Those of a second term lie `second` further.
template <plane_term Term, real T>
SAMEBITS_ENTRY std::size_t shrink_planes(const plane_tile<T>& given, std::size_t second) noexcept {
  constexpr int depth = has_lanes ? group_depth<T> : 3;
  constexpr std::size_t group = lanes<T> << depth;
  const plane_tile<T> tile = given;
  const std::size_t rest = tile.width % group;
  const std::size_t whole = tile.width - rest;
  const std::size_t ragged = rest % lanes<T>;
  const mask<T> is_inside = first_lanes<T>(ragged);
  const vec<T> padding = broadcast(identity<plus, T>());
  alignas(cache_line) T last[2 * group];
  for (std::size_t i = 0; rest != 0 && i < 2 * group; i += lanes<T>) store(last + i, padding);
  for (std::size_t line = 0; line < tile.lines; ++line) {
    const plane_numbers<T> plane = numbers_at<true>(tile, line);
    const T* const x = tile.x + line * tile.x_pitch;
    const T* const dy = tile.dy + line * tile.dy_pitch;
    T* out = tile.out + line * tile.out_pitch;
    for (std::size_t i = 0; i < whole; i += group, out += lanes<T>) {
      const vec_pair<T> trees = fold_plane<Term, depth>(x, dy, tile.weights, i, plane);
      store(out, trees.first);
      if constexpr (is_pair<Term>) store(out + second, trees.second);
    }
    if (rest == 0) continue;
    std::size_t i = 0;
    for (; i < rest - ragged; i += lanes<T>) {
      const vec_pair<T> terms = terms_at<Term, true>(x, dy, tile.weights, whole + i, 0, plane);
      store(last + i, terms.first);
      if constexpr (is_pair<Term>) store(last + group + i, terms.second);
    }
    if (has_lanes && ragged != 0) {
      const vec_pair<T> terms =
          terms_at<Term, false>(x, dy, tile.weights, whole + i, ragged, plane);
      store(last + i, select(is_inside, terms.first, padding));
      if constexpr (is_pair<Term>) {
        store(last + group + i, select(is_inside, terms.second, padding));
      }
    }
    for (std::size_t k = 0; k < (is_pair<Term> ? 2 : 1); ++k) {
      store(out + k * second,
            fold_group<plus, depth>(leaves<T, false>{last + k * group}, 0, false));
    }
  }
  return divide_up(tile.width, group) * lanes<T>;
}

template <plane_term Term, real T>
SAMEBITS_LANEWISE vec_pair<T> added(vec_pair<T> a, vec_pair<T> b) noexcept {
  a.first = add(a.first, b.first);
  if constexpr (is_pair<Term>) a.second = add(a.second, b.second);
  return a;
}

/// The trees of `Lines` lines at place `i`. Unless `Whole`, the tile may end first, either way.
template <plane_term Term, bool ByLine, std::size_t Lines, bool Whole, real T>
SAMEBITS_LANEWISE vec_pair<T> fold_positions(const plane_tile<T>& tile, std::size_t line,
                                             std::size_t i, plane_numbers<T> plane) noexcept {
  if constexpr (Lines == 1) {
    if constexpr (ByLine) plane = numbers_at<true>(tile, line);
    return terms_at<Term, Whole>(tile.x + line * tile.x_pitch, tile.dy + line * tile.dy_pitch,
                                 tile.weights, i, smaller(tile.width - i, lanes<T>), plane);
  } else {
    constexpr std::size_t middle = Lines / 2;
    const vec_pair<T> upper = fold_positions<Term, ByLine, middle, Whole>(tile, line, i, plane);
    if (!Whole && line + middle >= tile.lines) return upper;
    return added<Term, T>(
        upper, fold_positions<Term, ByLine, middle, Whole>(tile, line + middle, i, plane));
  }
}

/// Joins the trees at place `i` to the `joins` subtrees from `to` on, which it replaces.
template <plane_term Term, bool ByLine, std::size_t Lines, bool Whole, real T>
SAMEBITS_LANEWISE void push_positions(const plane_tile<T>& tile, std::size_t line, std::size_t i,
                                      T* to, std::size_t joins) noexcept {
  plane_numbers<T> plane{};
  if constexpr (!ByLine) plane = numbers_at<false>(tile, i);
  vec_pair<T> trees = fold_positions<Term, ByLine, Lines, Whole>(tile, line, i, plane);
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
    std::size_t i = 0;
    if constexpr (has_lanes) {
      for (; i < whole; i += lanes<T>) {
        push_positions<Term, ByLine, step, true>(tile, line, i, to, joins);
      }
    }
    for (; i < tile.width; i += lanes<T>) {
      push_positions<Term, ByLine, step, false>(tile, line, i, to, joins);
    }
  }
}

template <plane_map Map, bool Whole, real T>
SAMEBITS_LANEWISE vec<T> result_at(const plane_tile<T>& tile, std::size_t line, std::size_t i,
                                   plane_numbers<T> plane) noexcept {
  const std::size_t count = tile.width - i;
  vec<T> dy{};
  if constexpr (Map != plane_map::normalized) {
    dy = load_some<Whole>(tile.dy + line * tile.dy_pitch + i, count);
  }
  if constexpr (Map == plane_map::weighted_gradient) {
    plane.weight = load_some<Whole>(tile.weights + i, count);
  }
  return with_canonical_nans<T>(
      mapped<Map, T>(plane, load_some<Whole>(tile.x + line * tile.x_pitch + i, count), dy));
}

/// A masked store is slow, so a line's last vector overlaps the one before. In place, it has to be
/// read first.
template <plane_map Map, real T>
SAMEBITS_ENTRY void map_planes(const plane_tile<T>& given) noexcept {
  const plane_tile<T> tile = given;
  for (std::size_t line = 0; line < tile.lines; ++line) {
    const plane_numbers<T> plane = numbers_at<true>(tile, line);
    T* const out = tile.out + line * tile.out_pitch;
    if (has_lanes && tile.width < lanes<T>) {
      store_rounded(out, result_at<Map, false>(tile, line, 0, plane), tile.width);
      continue;
    }
    const std::size_t end = tile.width - lanes<T>;
    const vec<T> last = result_at<Map, true>(tile, line, end, plane);
    for (std::size_t i = 0; i < end; i += lanes<T>) {
      store(out + i, result_at<Map, true>(tile, line, i, plane));
    }
    store(out + end, last);
  }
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
        store(tile.out + line * tile.out_pitch + i, result_at<Map, true>(tile, line, i, plane));
      }
    }
    for (std::size_t line = first; whole != tile.width && line < end; ++line) {
      store_rounded(tile.out + line * tile.out_pitch + whole,
                    result_at<Map, false>(tile, line, whole, numbers_at<false>(tile, whole)),
                    tile.width - whole);
    }
  }
}

template <plane_term Term, real T>
inline plane_sum_kernels<T> kernels_for_sums() noexcept {
  plane_sum_kernels<T> kernels{shrink_planes<Term, T>, nullptr, nullptr, is_pair<Term>,
                               Term >= plane_term::product};
  if constexpr (Term != plane_term::weighted_moments) {
    kernels.across = sum_positions<Term, false, T>;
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
