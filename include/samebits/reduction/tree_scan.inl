// The Sklansky network on a group of vectors that stays in registers.

inline constexpr std::size_t scan_vectors =
    SAMEBITS_VECTOR_BYTES == 64 || SAMEBITS_VECTOR_BYTES == 16 ? 16 : 8;

/// The last lane, in all lanes.
template <class T>
SAMEBITS_LANEWISE vec<T> spread_last(vec<T> v) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return v;
#else
  constexpr std::uint32_t words = sizeof(T) / 4;
  constexpr std::uint32_t last = lanes<std::uint32_t> - words;
  return as<vec<T>>(pick(as<u32s>(v), (lane_numbers<std::uint32_t>() & (words - 1)) + last));
#endif
}

/// `v` moved up by one lane, after the last lane of `before`.
template <class T>
SAMEBITS_LANEWISE vec<T> shift_in(vec<T> before, [[maybe_unused]] vec<T> v) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return before;
#else
  constexpr std::uint32_t words = sizeof(T) / 4;
  constexpr std::uint32_t last = lanes<std::uint32_t> - words;
  return as<vec<T>>(pick(as<u32s>(before), as<u32s>(v), lane_numbers<std::uint32_t>() + last));
#endif
}

/// The levels within one vector. At each, the right half of a subtree takes in the left half.
template <class Op, class T, std::uint32_t Half = sizeof(T) / 4>
SAMEBITS_LANEWISE vec<T> scan_lanes(vec<T> v, [[maybe_unused]] vec<T> padding) noexcept {
#if SAMEBITS_VECTOR_BYTES != 0
  constexpr std::uint32_t words = sizeof(T) / 4;
  constexpr std::uint32_t all = lanes<std::uint32_t>;
  if constexpr (Half < all) {
    const u32s word = lane_numbers<std::uint32_t>();
    const u32s left = (word & ~(2 * Half - 1)) + (Half - words) + (word & (words - 1));
    const u32s taken = pick(as<u32s>(v), as<u32s>(padding), (word & Half) != 0 ? left : word + all);
    v = scan_lanes<Op, T, 2 * Half>(combine_lanes<Op, T>(as<vec<T>>(taken), v), padding);
  }
#endif
  return v;
}

/// Joins `left` to each of `Count` vectors. Every other sum is a multiply-add by 1, which has the
/// same bits, and on many processors a unit of its own.
template <class Op, class T, std::size_t Count>
SAMEBITS_LANEWISE void join_to_each(vec<T> left, vec<T>* group) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Count; ++k) {
    if constexpr (lanes<T> > 1 && real<T> && std::same_as<Op, plus>) {
      if (k % 2 == 0 && Count > 1) {
        group[k] = fused_multiply_add(left, broadcast(T{1}), group[k]);
        continue;
      }
    }
    group[k] = combine_lanes<Op, T>(left, group[k]);
  }
}

/// Loads `Count` vectors into `group`, as a scan of their own.
template <class Op, std::size_t Count, number T>
SAMEBITS_LANEWISE void scan_group(const T* x, vec<lane_t<T>> padding,
                                  vec<lane_t<T>>* group) noexcept {
  using held = lane_t<T>;
  if constexpr (sizeof(vec<held>) * Count == cache_line) fetch_ahead(leaves<T, false>{x, x}, 0);
  if constexpr (Count == 1) {
    group[0] = scan_lanes<Op, held>(load_once<held>(x), padding);
  } else {
    constexpr std::size_t half = Count / 2;
    scan_group<Op, half>(x, padding, group);
    scan_group<Op, half>(x + half * lanes<held>, padding, group + half);
    join_to_each<Op, held, half>(spread_last<held>(group[half - 1]), group + half);
  }
}

template <pinned_operator Op, number T>
SAMEBITS_ENTRY void scan_groups(scan_carries<T>& carries, bool exclusive, const T* x,
                                std::size_t count, T* out) noexcept {
  using held = lane_t<T>;
  constexpr std::size_t size = scan_vectors * lanes<held>;
  const vec<held> padding = broadcast(identity<Op, held>());
  T* const subtrees = carries.subtrees;
  std::size_t depth = carries.depth;
  std::size_t groups = carries.position / size;

  vec<held> before = padding;  // the prefix that ends before the group
  for (std::size_t k = depth; k-- != 0;) {
    before = combine_lanes<Op, held>(broadcast(static_cast<held>(subtrees[k])), before);
  }
  before = canonical_lanes<held>(before);

  alignas(cache_line) T last_group[size];
  for (std::size_t i = 0; i < count; i += size) {
    const T* from = x + i;
    T* to = out + i;
    if (count - i < size) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < size; k += lanes<held>) store(last_group + k, padding);
      __builtin_memcpy(last_group, from, (count - i) * sizeof(T));
      from = to = last_group;
    }
    vec<held> group[scan_vectors];
    scan_group<Op, scan_vectors>(from, padding, group);
    auto total = static_cast<T>(lane<held>(spread_last<held>(group[scan_vectors - 1]), 0));
    for (std::size_t k = depth; k-- != 0;) {
      join_to_each<Op, held, scan_vectors>(broadcast(static_cast<held>(subtrees[k])), group);
    }
    if (exclusive) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < scan_vectors; ++k) {
        const vec<held> prefixes = canonical_lanes<held>(group[k]);
        store(to + k * lanes<held>, shift_in<held>(before, prefixes));
        before = prefixes;
      }
    } else {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < scan_vectors; ++k) {
        store(to + k * lanes<held>, canonical_lanes<held>(group[k]));
      }
    }
    if (to == last_group) {
      __builtin_memcpy(out + i, last_group, (count - i) * sizeof(T));
      return;
    }
    for (std::size_t pairs = groups++; is_associative<Op, T> ? depth != 0 : pairs % 2 == 1;
         pairs /= 2) {
      total = Op::apply(subtrees[--depth], total);
    }
    subtrees[depth++] = total;
  }
  carries.depth = depth;
  carries.position += count;
}
