// The tree of one tile under a pinned operator. All four commute, which `pair_up` relies on.

/// The type of the lanes that hold a `T`: character types and `long long` have no vectors.
template <number T>
using lane_t = std::conditional_t<
    real<T>, T, std::conditional_t<std::is_signed_v<T>, std::make_signed_t<bits_t<T>>, bits_t<T>>>;

template <pinned_operator Op, number T>
SAMEBITS_LANEWISE vec<T> combine_lanes(vec<T> a, vec<T> b) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return Op::apply(a, b);
#else
  using raw = vec<bits_t<T>>;
  if constexpr (integer<T>) {
    if constexpr (std::same_as<Op, plus>) return as<vec<T>>(as<raw>(a) + as<raw>(b));
    if constexpr (std::same_as<Op, multiplies>) return as<vec<T>>(as<raw>(a) * as<raw>(b));
    if constexpr (std::same_as<Op, minimum>) return b < a ? b : a;
    if constexpr (std::same_as<Op, maximum>) return a < b ? b : a;
  } else if constexpr (std::same_as<Op, plus>) {
    return add(a, b);
  } else if constexpr (std::same_as<Op, multiplies>) {
    return multiply(a, b);
  } else {
    constexpr bits_t<T> flip = std::same_as<Op, maximum> ? float_format<T>::sign : 0;
    const vec<T> least =
        minimum_of<T>(as<vec<T>>(as<raw>(a) ^ flip), as<vec<T>>(as<raw>(b) ^ flip));
    return as<vec<T>>(as<raw>(least) ^ flip);
  }
#endif
}

/// The leaves of a tree: the elements of `x`, or their products with those of `y`.
template <class T, bool Products, class Stored = T>
struct leaves {
  const Stored* x;
  const Stored* y;
};

/// Asks for the leaves some way ahead of position `i`. This matters from L2 too, where loads that
/// straddle two cache lines stall.
template <class T, bool Products, class Stored>
SAMEBITS_LANEWISE void fetch_ahead([[maybe_unused]] leaves<T, Products, Stored> from,
                                   [[maybe_unused]] std::size_t i) noexcept {
#if SAMEBITS_VECTOR_BYTES != 0
  constexpr std::size_t distance = 4096;
  prefetch(from.x + i, distance);
  if constexpr (Products) prefetch(from.y + i, distance);
#endif
}

template <class T, bool Products>
SAMEBITS_LANEWISE vec<lane_t<T>> load_leaves(leaves<T, Products> from, std::size_t i) noexcept {
  using held = lane_t<T>;
  if constexpr (Products) {
    return combine_lanes<multiplies, held>(load<held>(from.x + i), load<held>(from.y + i));
  } else {
    return load_once<held>(from.x + i);
  }
}

template <bool Products, real16 Stored>
SAMEBITS_LANEWISE f32s load_leaves(leaves<float, Products, Stored> from, std::size_t i) noexcept {
  if constexpr (Products) return multiply(load_stored(from.x + i), load_stored(from.y + i));
  return load_stored(from.x + i);
}

template <real T>
inline constexpr int lane_levels = floor_log2(lanes<T>);

/// A group is 2^depth vectors. After a multiple of `lane_levels`, the lanes are in order again.
template <real T>
inline constexpr int group_depth = lanes<T> == 8 ? 3 : 4;

template <class Op, real T, int Level>
SAMEBITS_LANEWISE vec<T> next_level(vec<T> left, vec<T> right) noexcept {
  const vec_pair<T> pairs = pair_up<Level % larger(lane_levels<T>, 1), T>(left, right);
  return combine_lanes<Op, T>(pairs.first, pairs.second);
}

/// Folds 2^Depth vectors into one. The loads go in ascending order, which the prefetchers need.
template <class Op, int Depth, real T, bool Products, class Stored>
SAMEBITS_LANEWISE vec<T> fold_group(leaves<T, Products, Stored> from, std::size_t i) noexcept {
  if constexpr (lanes<T> * sizeof(Stored) << Depth == cache_line) fetch_ahead(from, i);
  if constexpr (Depth == 0) {
    return load_leaves(from, i);
  } else {
    const vec<T> left = fold_group<Op, Depth - 1>(from, i);
    const vec<T> right = fold_group<Op, Depth - 1>(from, i + (lanes<T> << (Depth - 1)));
    return next_level<Op, T, Depth - 1>(left, right);
  }
}

/// `fold_group` for a group that ends early, at `count`, and is padded with the identity.
template <class Op, int Depth, real T, bool Products>
SAMEBITS_LANEWISE vec<T> fold_last_group(leaves<T, Products> from, std::size_t i,
                                         std::size_t count) noexcept {
  const vec<T> padding = broadcast(identity<Op, T>());
  if constexpr (Depth == 0) {
    const vec<T> x = load_partial<T>(from.x + i, count - i, padding);
    if constexpr (Products) {
      return multiply(x, load_partial<T>(from.y + i, count - i, broadcast(T{1})));
    } else {
      return x;
    }
  } else {
    constexpr std::size_t half = lanes<T> << (Depth - 1);
    const bool left_is_whole = count - i >= half;
    vec<T> whole = padding;
    if (left_is_whole) whole = fold_group<Op, Depth - 1>(from, i);
    const vec<T> rest = fold_last_group<Op, Depth - 1>(from, left_is_whole ? i + half : i, count);
    return left_is_whole ? next_level<Op, T, Depth - 1>(whole, rest)
                         : next_level<Op, T, Depth - 1>(rest, padding);
  }
}

#if SAMEBITS_VECTOR_BYTES == 64
// Most arrays are aligned to 16 bytes only, so that every 64-byte load would straddle two cache
// lines. The levels within 16 bytes do not care where a vector starts: they run on whole lines,
// and one permutation then moves their results to the lanes that the higher levels expect.

template <real T>
inline constexpr int quarter_depth = floor_log2(16 / sizeof(T));

/// `fold_group` on lines. `held` is the result of the low levels at `i`, and moves on with it.
template <class Op, int Depth, real T>
SAMEBITS_LANEWISE vec<T> fold_lines(leaves<T, false> lines, std::size_t i, u32s order,
                                    vec<T>& held) noexcept {
  if constexpr (Depth == quarter_depth<T>) {
    const vec<T> current = held;
    held = fold_group<Op, Depth>(lines, i + (lanes<T> << Depth));
    return permute<T>(current, held, order);
  } else {
    const vec<T> left = fold_lines<Op, Depth - 1>(lines, i, order, held);
    const vec<T> right =
        fold_lines<Op, Depth - 1>(lines, i + (lanes<T> << (Depth - 1)), order, held);
    return next_level<Op, T, Depth - 1>(left, right);
  }
}

/// Folds `groups` groups from `x` on. It also reads the lines at both ends, and a few more after.
template <class Op, real T>
SAMEBITS_LANEWISE void fold_groups_by_line(const T* x, std::size_t groups, T* out) noexcept {
  const auto lead = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(x) % cache_line);
  const u32s numbers = lane_numbers<std::uint32_t>();
  const u32s place = numbers + lead / 4;  // in 32-bit lanes; from 16 on, in the following line
  const u32s line = (numbers & 3) + (place >> 4) * std::uint32_t{sizeof(T) / 4};
  const u32s order = (place & 12) + (line & 3) + (line & 4) * 4;
  const leaves<T, false> lines{x - lead / sizeof(T), nullptr};
  vec<T> held = fold_group<Op, quarter_depth<T>>(lines, 0);
  for (std::size_t g = 0; g < groups; ++g) {
    store(out + g * lanes<T>,
          fold_lines<Op, group_depth<T>>(lines, g * lanes<T> << group_depth<T>, order, held));
  }
}
#endif

/// Writes the subtrees of 2^group_depth leaves, padded to whole vectors, and returns how many
/// there are. `out` may be the input.
template <class Op, real T, bool Products>
SAMEBITS_LANEWISE std::size_t shrink(leaves<T, Products> from, std::size_t count, T* out) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  const std::size_t whole = count / group;
  for (std::size_t g = 0; g < whole; ++g) {
    store(out + g * lanes<T>, fold_group<Op, depth>(from, g * group));
  }
  if (whole * group != count) {
    store(out + whole * lanes<T>, fold_last_group<Op, depth>(from, whole * group, count));
  }
  return divide_up(count, std::size_t{1} << depth);
}

/// Leaves the tree of the lanes in lane 0.
template <class Op, real T, int Level = 0>
SAMEBITS_LANEWISE vec<T> fold_lanes(vec<T> v) noexcept {
  if constexpr (Level == lane_levels<T>) {
    return v;
  } else {
    return fold_lanes<Op, T, Level + 1>(next_level<Op, T, Level>(v, v));
  }
}

/// `count` is from 1 to `tree_tile<T>`.
template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY T fold_reals(std::size_t count, const T* x, const T* y = nullptr) noexcept {
  alignas(cache_line) T subtrees[tree_tile<T> >> group_depth<T>];
  if constexpr (Products) {
    count = shrink<Op>(leaves<T, true>{x, y}, count, subtrees);
    x = subtrees;
  }
  while (count > lanes<T>) {
    count = shrink<Op>(leaves<T, false>{x, nullptr}, count, subtrees);
    x = subtrees;
  }
  return lane<T>(fold_lanes<Op, T>(load_partial<T>(x, count, broadcast(identity<Op, T>()))), 0);
}

/// `count` is from 1 to `long_tile<T>`. Each run of groups is folded again at once, so its results
/// never leave the nearest cache, and the loads of the input hardly pause.
template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY T fold_long(std::size_t count, const T* x, const T* y = nullptr) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  constexpr std::size_t run = 16384 / sizeof(T);
  constexpr std::size_t groups = run / group;
  static_assert(groups >> depth != 0 && run <= tree_tile<T>);
  alignas(cache_line) T recent[run >> depth];
  alignas(cache_line) T subtrees[long_tile<T> >> 2 * depth];
  const std::size_t runs = count / run;
  std::size_t nodes = 0;
  for (std::size_t r = 0; r < runs; ++r) {
    bool done = false;
#if SAMEBITS_VECTOR_BYTES == 64
    if constexpr (!Products) {
      const std::uintptr_t lead = reinterpret_cast<std::uintptr_t>(x) % cache_line;
      done = lead != 0 && lead % 16 == 0 && r != 0 && r + 1 != runs;  // it reads past both ends
      if (done) fold_groups_by_line<Op>(x + r * run, groups, recent);
    }
#endif
    for (std::size_t g = 0; !done && g < groups; ++g) {
      store(recent + g * lanes<T>,
            fold_group<Op, depth>(leaves<T, Products>{x, y}, r * run + g * group));
    }
    for (std::size_t i = 0; i < run >> depth; i += group, nodes += lanes<T>) {
      store(subtrees + nodes, fold_group<Op, depth>(leaves<T, false>{recent, nullptr}, i));
    }
  }
  // The rest is less than a run, so its tree can stand in for the subtrees of one.
  if (const std::size_t first = runs * run; first != count) {
    subtrees[nodes++] =
        fold_reals<Op, T, Products>(count - first, x + first, Products ? y + first : y);
  }
  return fold_reals<Op, T, false>(nodes, subtrees);
}

/// `count` is a multiple of `narrow_group`, up to `tree_tile<float>`.
template <pinned_operator Op, bool Products, real16 Stored>
SAMEBITS_ENTRY float fold_narrow(std::size_t count, const Stored* x,
                                 const Stored* y = nullptr) noexcept {
  constexpr int depth = group_depth<float>;
  static_assert(narrow_group % (lanes<float> << depth) == 0);
  alignas(cache_line) float subtrees[tree_tile<float> >> depth];
  for (std::size_t i = 0; i < count; i += lanes<float> << depth) {
    store(subtrees + (i >> depth), fold_group<Op, depth>(leaves<float, Products, Stored>{x, y}, i));
  }
  return fold_reals<Op, float, false>(count >> depth, subtrees);
}

/// Integers give the same result in any order.
template <pinned_operator Op, integer T, bool Products>
SAMEBITS_ENTRY T fold_integers(std::size_t count, const T* x, const T* y = nullptr) noexcept {
  using held = lane_t<T>;
  constexpr std::size_t step = 4 * lanes<held>;
  const leaves<T, Products> from{x, y};
  const std::size_t whole = count / step * step;
  T result = identity<Op, T>();
  if (whole != 0) {
    vec<held> total = broadcast(identity<Op, held>());
    for (std::size_t i = 0; i < whole; i += step) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < step; k += cache_line / sizeof(T)) fetch_ahead(from, i + k);
      vec<held> four = load_leaves(from, i);
      SAMEBITS_UNROLL
      for (std::size_t k = lanes<held>; k < step; k += lanes<held>) {
        four = combine_lanes<Op, held>(four, load_leaves(from, i + k));
      }
      total = combine_lanes<Op, held>(total, four);
    }
    for (std::size_t k = 0; k < lanes<held>; ++k) {
      result = Op::apply(result, static_cast<T>(lane<held>(total, k)));
    }
  }
  for (std::size_t i = whole; i < count; ++i) {
    result = Op::apply(result, Products ? multiplies::apply(x[i], y[i]) : x[i]);
  }
  return result;
}
