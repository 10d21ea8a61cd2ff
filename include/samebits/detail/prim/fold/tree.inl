// The tree of one tile under a pinned operator. All four commute, which `pair_up` relies on.

/// The type of the lanes that hold a `T`: character types and `long long` have no vectors.
template <number T>
using lane_t = std::conditional_t<
    real<T>, T, std::conditional_t<std::is_signed_v<T>, std::make_signed_t<bits_t<T>>, bits_t<T>>>;

template <pinned_operator Op, number T>
SAMEBITS_LANEWISE vec<T> combine_lanes(vec<T> a, vec<T> b) noexcept {
  using raw = vec<bits_t<T>>;
  if constexpr (!has_lanes) {
    return Op::apply(a, b);
  } else if constexpr (integer<T>) {
    if constexpr (std::same_as<Op, plus>) return as<vec<T>>(as<raw>(a) + as<raw>(b));
    if constexpr (std::same_as<Op, multiplies>) return as<vec<T>>(as<raw>(a) * as<raw>(b));
    if constexpr (std::same_as<Op, minimum>) return lesser(a, b);
    if constexpr (std::same_as<Op, maximum>) return greater(a, b);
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
}

/// Asks for the leaves some way ahead of position `i`.
template <class T, bool Products, class Stored>
SAMEBITS_LANEWISE void fetch_ahead(leaves<T, Products, Stored> from, std::size_t i,
                                   std::size_t distance = 6144) noexcept {
  read_ahead(from.x + i, distance);
  if constexpr (Products) read_ahead(from.y + i, distance);
}

/// Asks for as many `Bytes` of the next two pages as lie at `at` in these two, half from each.
template <std::size_t Bytes>
SAMEBITS_LANEWISE void fetch_from_two_pages(const void* at) noexcept {
  constexpr std::size_t page = 4096;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(at) % (2 * page);
  const std::size_t ahead = 2 * page - offset + offset / Bytes * (Bytes / 2);
  SAMEBITS_UNROLL
  for (std::size_t line = 0; line < Bytes / 2; line += cache_line) {
    read_ahead(at, ahead + line);
    read_ahead(at, ahead + page + line);
  }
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
inline constexpr int group_depth = 4 - 4 % larger(lane_levels<T>, 1);

template <class Op, real T, int Level>
SAMEBITS_LANEWISE vec<T> next_level(vec<T> left, vec<T> right) noexcept {
  const vec_pair<T> pairs = pair_up<Level % larger(lane_levels<T>, 1), T>(left, right);
  return combine_lanes<Op, T>(pairs.first, pairs.second);
}

/// Folds 2^Depth vectors into one. The loads go in ascending order, which the prefetchers need.
/// `fetch` is a constant at each call.
template <class Op, int Depth, real T, bool Products, class Stored>
SAMEBITS_LANEWISE vec<T> fold_group(leaves<T, Products, Stored> from, std::size_t i,
                                    bool fetch = true) noexcept {
  if constexpr (lanes<T> * sizeof(Stored) << Depth == cache_line) {
    if (fetch) fetch_ahead(from, i);
  }
  if constexpr (Depth == 0) {
    return load_leaves(from, i);
  } else {
    const vec<T> left = fold_group<Op, Depth - 1>(from, i, fetch);
    const vec<T> right = fold_group<Op, Depth - 1>(from, i + (lanes<T> << (Depth - 1)), fetch);
    return next_level<Op, T, Depth - 1>(left, right);
  }
}

/// `fold_group` for a group that ends early, at `count`, and is padded with the identity.
template <class Op, int Depth, real T, bool Products>
SAMEBITS_LANEWISE vec<T> fold_last_group(leaves<T, Products> from, std::size_t i, std::size_t count,
                                         bool fetch = true) noexcept {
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
    if (left_is_whole) whole = fold_group<Op, Depth - 1>(from, i, fetch);
    const vec<T> rest =
        fold_last_group<Op, Depth - 1>(from, left_is_whole ? i + half : i, count, fetch);
    return left_is_whole ? next_level<Op, T, Depth - 1>(whole, rest)
                         : next_level<Op, T, Depth - 1>(rest, padding);
  }
}

// Most arrays are aligned to 16 bytes only, so that every 64-byte load would straddle two cache
// lines. The levels within 16 bytes do not care where a vector starts: they run on whole lines,
// and the next level picks its operands from wherever they have landed.

template <real T>
inline constexpr int quarter_depth = floor_log2(16 / sizeof(T));

/// How to pair up the results of the low levels, for an array that starts `lead` bytes into a line.
struct line_order {
  mask<float> before;  // the words of a result that belong to the pair before
  u32s first;
  u32s second;
};

template <real T>
SAMEBITS_LANEWISE line_order line_order_of(std::uint32_t lead) noexcept {
  constexpr std::uint32_t words = sizeof(T) / 4;
  const u32s numbers = lane_numbers<std::uint32_t>();
  const u32s place = numbers + lead / 4;  // in 32-bit lanes; from 16 on, in the following line
  const u32s line = (numbers & 3) + (place >> 4) * words;
  const u32s left = (place & 12) + (line & 3) + (line & 4) * 4;
  const vec_pair<T> pairs = pair_up<quarter_depth<T>, T>(as<vec<T>>(left), as<vec<T>>(left ^ 16));
  return {is_less(numbers & 3, words) & is_less(numbers, lead / 4), as<u32s>(pairs.first),
          as<u32s>(pairs.second)};
}

/// `fold_group` on lines. `held` is the result of the low levels at `i`, and moves on with it.
template <class Op, int Depth, real T, bool Products>
SAMEBITS_LANEWISE vec<T> fold_lines(leaves<T, Products> lines, std::size_t i, bool fetch,
                                    const line_order& order, vec<T>& held) noexcept {
  constexpr std::size_t half = lanes<T> << (Depth - 1);
  if constexpr (Depth - 1 == quarter_depth<T>) {
    const auto start = as<u32s>(held);
    const vec<T> middle = fold_group<Op, Depth - 1>(lines, i + half, fetch);
    held = fold_group<Op, Depth - 1>(lines, i + 2 * half, fetch);
    const auto ends = as<vec<T>>(select(order.before, as<u32s>(held), start));
    return combine_lanes<Op, T>(pick(ends, middle, order.first), pick(ends, middle, order.second));
  } else {
    const vec<T> left = fold_lines<Op, Depth - 1>(lines, i, fetch, order, held);
    const vec<T> right = fold_lines<Op, Depth - 1>(lines, i + half, fetch, order, held);
    return next_level<Op, T, Depth - 1>(left, right);
  }
}

/// Leaves the tree of the lanes in lane 0. `Level` levels have made `v`.
template <class Op, real T, int Level = 0, int Left = lane_levels<T>>
SAMEBITS_LANEWISE vec<T> fold_lanes(vec<T> v) noexcept {
  if constexpr (Left == 0) {
    return v;
  } else {
    return fold_lanes<Op, T, Level + 1, Left - 1>(next_level<Op, T, Level>(v, v));
  }
}

/// A short array is up to 2^depth vectors: at least a group, and 128 elements if they are at most
/// 32 vectors.
template <real T>
inline constexpr int short_depth =
    larger(group_depth<T>, 7 - lane_levels<T> <= 5 ? 7 - lane_levels<T> : 0);

/// The tree of a short array, which never leaves the registers. `count` is not 0.
template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY T fold_short(std::size_t count, leaves<T, Products> from) noexcept {
  constexpr int depth = short_depth<T>;
  return lane<T>(count <= lanes<T>
                     ? fold_lanes<Op, T>(fold_last_group<Op, 0>(from, 0, count))
                     : fold_lanes<Op, T, depth>(fold_last_group<Op, depth>(from, 0, count, false)),
                 0);
}

template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY T fold_long(std::size_t count, leaves<T, Products> from, bool is_far) noexcept;

/// `count` is from 1 to `long_tile<T>`. Only input that `is_far` is fetched far ahead: from L2,
/// the processor does better by itself.
template <pinned_operator Op, real T, bool Products>
inline T fold_reals(std::size_t count, leaves<T, Products> from, bool is_far = false) noexcept {
  if (count <= lanes<T> << short_depth<T>) return fold_short<Op>(count, from);
  return fold_long<Op>(count, from, is_far);
}

/// `fold_group` of every `Spacing`th vector.
template <class Op, int Depth, std::size_t Spacing, real T>
SAMEBITS_LANEWISE vec<T> fold_spaced(const T* x) noexcept {
  if constexpr (Depth == 0) {
    return load_once<T>(x);
  } else {
    constexpr std::size_t half = Spacing * lanes<T> << (Depth - 1);
    const vec<T> left = fold_spaced<Op, Depth - 1, Spacing>(x);
    return next_level<Op, T, Depth - 1>(left, fold_spaced<Op, Depth - 1, Spacing>(x + half));
  }
}

/// Folds a multiple of `parts_step` leaves by twice a group's depth, from four places at once.
///
/// The upper levels of a group would each wait for the last. So each is put off by a turn of the
/// loop, where the next group gives the processor other work, and results come two turns late.
template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY void fold_in_parts(std::size_t count, leaves<T, Products> from,
                                  T* subtrees) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  constexpr std::size_t parts = Products ? 2 : 4;
  constexpr std::size_t share = parts_step / parts;
  constexpr std::size_t turns = parts_step / group;
  const std::size_t part = count / parts;
  alignas(cache_line) T nodes[(turns + 2) * lanes<T>];
  vec<T> quarters[4]{};
  vec<T> halves[2]{};
  for (std::size_t i = 0; i < part; i += share) {
    for (std::size_t turn = 0;; ++turn) {
      store(nodes + turn * lanes<T>, next_level<Op, T, depth - 1>(halves[0], halves[1]));
      halves[0] = next_level<Op, T, depth - 2>(quarters[0], quarters[1]);
      halves[1] = next_level<Op, T, depth - 2>(quarters[2], quarters[3]);
      if (turn == turns) break;
      const leaves<T, Products> at = from.after(turn % parts * part + i + turn / parts * group);
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < 4; ++k) {
        SAMEBITS_UNROLL
        for (std::size_t j = 0; j < group / 4; j += cache_line / sizeof(T)) {
          fetch_ahead(at, k * group / 4 + j, Products ? 512 : 256);
        }
        quarters[k] = fold_group<Op, depth - 2>(at, k * group / 4, false);
      }
    }
    store(nodes + (turns + 1) * lanes<T>, next_level<Op, T, depth - 1>(halves[0], halves[1]));
    for (std::size_t p = 0; p < parts; ++p) {
      for (std::size_t j = 0; j < share; j += group << depth) {
        store(subtrees + ((p * part + i + j) >> 2 * depth),
              fold_spaced<Op, depth, parts>(nodes + (2 + p) * lanes<T> + (j >> depth) * parts));
      }
    }
  }
}

/// The results of each run of groups are folded again at once, in the same loop. So they never
/// leave the nearest cache, and the loads of the input hardly pause.
template <pinned_operator Op, real T, bool Products>
SAMEBITS_ENTRY T fold_long(std::size_t count, leaves<T, Products> from, bool is_far) noexcept {
  constexpr int depth = group_depth<T>;
  constexpr std::size_t group = lanes<T> << depth;
  constexpr std::size_t run = std::size_t{1} << depth;
  alignas(cache_line) T recent[group];
  alignas(cache_line) T subtrees[long_tile<T> >> 2 * depth];
  std::size_t nodes = 0;
  if constexpr (tuning.streams_on_amd) {
    if (count >= parts_step && is_amd()) {
      const std::size_t whole = count - count % parts_step;
      fold_in_parts<Op>(whole, from, subtrees);
      nodes = whole >> 2 * depth;
      from = from.after(whole);
      count -= whole;
    }
  }
  const std::size_t groups = count / group;
  const bool by_pages = tuning.fetches_pages_on_intel && !Products && is_far && is_intel();
  is_far = is_far && !by_pages;
  [[maybe_unused]] const auto lead =
      static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(from.x) % cache_line);
  std::size_t by_line = 0;
  [[maybe_unused]] line_order order{};
  [[maybe_unused]] vec<T> held{};
  if constexpr (tuning.fills_cache_line) {
    // Lines reach into the group on either side, so the first and the last cannot use them.
    if (lead != 0 && lead % 16 == 0 && groups > 2) by_line = groups - 2;
    order = line_order_of<T>(lead);
    if (by_line != 0)
      held = fold_group<Op, quarter_depth<T>>(from, group - lead / sizeof(T), false);
  }
  for (std::size_t g = 0; g < groups; ++g, from = from.after(group)) {
    vec<T> folded{};
    if (by_pages) fetch_from_two_pages<group * sizeof(T)>(from.x);
    if (g - 1 < by_line) {
      if constexpr (tuning.fills_cache_line) {
        const leaves<T, Products> lines = from.before(lead / sizeof(T));
        folded = is_far ? fold_lines<Op, depth>(lines, 0, true, order, held)
                        : fold_lines<Op, depth>(lines, 0, false, order, held);
      }
    } else {
      folded = has_lanes && is_far ? fold_group<Op, depth>(from, 0, true)
                                   : fold_group<Op, depth>(from, 0, false);
    }
    store(recent + g % run * lanes<T>, folded);
    if (g % run == run - 1) {
      store(subtrees + nodes, fold_group<Op, depth>(leaves<T, false>{recent}, 0, false));
      nodes += lanes<T>;
    }
  }
  std::size_t last_nodes = groups % run * lanes<T>;
  if (count % group != 0) {
    store(recent + last_nodes, fold_last_group<Op, depth>(from, 0, count % group, false));
    last_nodes += lanes<T>;
  }
  if (last_nodes != 0) {
    // The rest is at most a run, so its tree can stand in for the subtrees of one.
    const T rest = fold_short<Op>(last_nodes, leaves<T, false>{recent});
    if (nodes == 0) return rest;
    // A whole vector, since a load cannot take its lanes from a narrower store that is under way.
    store(subtrees + nodes,
          select(first_lanes<T>(1), broadcast(to_bits(rest)), broadcast(identity_bits<Op, T>())));
    nodes += lanes<T>;
  }
  return fold_reals<Op>(nodes, leaves<T, false>{subtrees});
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
  return fold_reals<Op>(count >> depth, leaves<float, false>{subtrees});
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
