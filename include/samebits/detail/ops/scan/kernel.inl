// The Sklansky network on a group of vectors that stays in registers.

inline constexpr std::size_t scan_vectors = tuning.registers / 2;

/// In each subtree of twice `Half` words, the last lane of the left half, which has `Words` words.
template <std::uint32_t Half, std::uint32_t Words>
constexpr std::uint32_t last_of_left(std::uint32_t j) noexcept {
  return (j & ~(2 * Half - 1)) + Half - Words + j % Words;
}

/// The words of b where they lie in a right half, and else those of a.
template <std::uint32_t Half>
constexpr std::uint32_t right_from_b(std::uint32_t j) noexcept {
  return (j & Half) == 0 ? j : j + std::uint32_t{lanes<std::uint32_t>};
}

/// In each piece of 16 bytes, its last lane.
template <std::uint32_t Words>
constexpr std::uint32_t last_in_piece(std::uint32_t j) noexcept {
  return (j | 3) + 1 - Words + j % Words;
}

/// The second of two pieces, twice.
constexpr std::uint32_t second_piece(std::uint32_t j) noexcept { return j | 4; }

/// The first piece of a, and then that of b.
constexpr std::uint32_t first_pieces(std::uint32_t j) noexcept { return right_from_b<4>(j) & ~4U; }

/// In each piece, two words of a, and then the second of b twice.
constexpr std::uint32_t second_on_right(std::uint32_t j) noexcept {
  return (j & 2) == 0 ? j : right_from_b<2>(j) / 4 * 4 + 1;
}

/// The even 64-bit lanes of a and b by turns.
constexpr std::uint32_t even_lanes(std::uint32_t j) noexcept { return right_from_b<2>(j) & ~2U; }

/// The words of a and b, from the last `Words` of a on.
template <std::uint32_t Words>
constexpr std::uint32_t from_last(std::uint32_t j) noexcept {
  return j + std::uint32_t{lanes<std::uint32_t>} - Words;
}

template <class T>
SAMEBITS_LANEWISE vec<T> spread_in_pieces(vec<T> v) noexcept {
  v = shuffle<last_in_piece<sizeof(T) / 4>>(v);
  in_turn(v);  // or the compiler merges the two moves
  return v;
}

/// The last lane, in all lanes.
template <class T>
SAMEBITS_LANEWISE vec<T> spread_last(vec<T> v) noexcept {
  if constexpr (tuning.has_two_pieces) {
    v = shuffle<second_piece>(spread_in_pieces<T>(v));
  } else if constexpr (has_lanes) {
    v = shuffle<last_of_left<lanes<std::uint32_t>, sizeof(T) / 4>>(v);
  }
  return v;
}

/// `v` moved up by one lane, after the last lane of `before`.
template <class T>
SAMEBITS_LANEWISE vec<T> shift_in(vec<T> before, [[maybe_unused]] vec<T> v) noexcept {
  if constexpr (has_lanes) before = shuffle<from_last<sizeof(T) / 4>>(before, v);
  return before;
}

/// One level within a vector: in each subtree, the right `Half` words take in the left.
template <class Op, class T, std::uint32_t Half>
SAMEBITS_LANEWISE vec<T> scan_level(vec<T> v, [[maybe_unused]] vec<T> padding) noexcept {
  constexpr std::uint32_t words = sizeof(T) / 4;
  [[maybe_unused]] const vec<T> left = shuffle<last_of_left<Half, words>>(v);
  if constexpr (tuning.has_masked_arithmetic && real<T> && std::same_as<Op, plus>) {
    constexpr std::uint32_t right_lanes = 0xffffU / ((1U << (Half / words)) + 1) << (Half / words);
    return add_where(mask_from<T>(right_lanes), v, left);
  } else if constexpr (Half == 2) {  // one instruction for the move and the padding
    return combine_lanes<Op, T>(shuffle < words == 2 ? even_lanes : second_on_right > (padding, v),
                                v);
  } else if constexpr (Half == 4 && tuning.has_two_pieces) {
    return combine_lanes<Op, T>(shuffle<first_pieces>(padding, spread_in_pieces<T>(v)), v);
  } else if constexpr (Half == 1 && real<T> && std::same_as<Op, plus>) {
    // The shift pads with +0, and a factor of -1 there makes that the identity.
    constexpr std::uint64_t one = float_format<float>::one;
    const u64s factors = broadcast(one << 32 | one | float_format<float>::sign);
    return fused_multiply_add(as<vec<T>>(as<u64s>(v) << 32), as<vec<T>>(factors), v);
  } else {
    return combine_lanes<Op, T>(shuffle<right_from_b<Half>>(padding, left), v);
  }
}

/// Scans each of `Count` vectors by itself, level by level, so that the steps can overlap.
template <class Op, class T, std::size_t Count, std::uint32_t Half = sizeof(T) / 4>
SAMEBITS_LANEWISE void scan_lanes([[maybe_unused]] vec<T> padding,
                                  [[maybe_unused]] vec<T>* group) noexcept {
  if constexpr (Half < lanes<std::uint32_t>) {
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < Count; ++k) {
      group[k] = scan_level<Op, T, Half>(group[k], padding);
    }
    scan_lanes<Op, T, Count, 2 * Half>(padding, group);
  }
}

/// Joins `left` to each of `Count` vectors. Every other sum is a multiply-add by 1, which has the
/// same bits, and on many processors a unit of its own.
template <class Op, class T, std::size_t Count>
SAMEBITS_LANEWISE void join_to_each(vec<T> left, vec<T>* group) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Count; ++k) {
    if constexpr (has_lanes && real<T> && std::same_as<Op, plus>) {
      if (k % 2 == 0 && Count > 1) {
        group[k] = fused_multiply_add(left, broadcast(T{1}), group[k]);
        continue;
      }
    }
    group[k] = combine_lanes<Op, T>(left, group[k]);
  }
}

/// Scans `Count` vectors as one sequence. Wide elements go a few vectors at a time, so that the
/// next ones give the processor work while these wait for each other.
template <class Op, class T, std::size_t Count>
SAMEBITS_LANEWISE void scan_group(vec<T> padding, vec<T>* group) noexcept {
  if constexpr (Count == (sizeof(T) == 8 ? 4 : scan_vectors)) {
    scan_lanes<Op, T, Count>(padding, group);
  }
  if constexpr (Count > 1) {
    constexpr std::size_t half = Count / 2;
    scan_group<Op, T, half>(padding, group);
    scan_group<Op, T, half>(padding, group + half);
    join_to_each<Op, T, half>(spread_last<T>(group[half - 1]), group + half);
  }
}

/// Whether the group's prefixes need their NaNs made canonical. Looking is quicker than fixing.
///
/// A NaN can come and go along a scan. But a sum is NaN only if a subtree in it is not finite, and
/// then the last prefix, which holds them all, is not finite either.
template <class Op, real T>
SAMEBITS_LANEWISE bool may_hold_nan([[maybe_unused]] const vec<T>* group) noexcept {
  if constexpr (std::same_as<Op, plus>) {
    constexpr bits_t<T> field = float_format<T>::infinity;
    return any(is_equal(bits_of(group[scan_vectors - 1]) & field, field));
  } else if constexpr (tuning.has_cheap_canonical_nans) {
    return true;
  } else {
    mask<T> found{};
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < scan_vectors; k += 2)
      found = found | is_unordered(group[k], group[k + 1]);
    return any(found);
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
      // GCC copies with a slow string instruction if it knows a bound on the size.
      __builtin_memcpy(last_group, from, opaque_bits((count - i) * sizeof(T)));
      from = to = last_group;
    }
    vec<held> group[scan_vectors];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < scan_vectors; ++k) {
      if (k * sizeof(vec<held>) % cache_line == 0) {
        read_ahead(from + k * lanes<held>, 4096);
        read_ahead(to + k * lanes<held>, 2048);
      }
      group[k] = load_once<held>(from + k * lanes<held>);
    }
    scan_group<Op, held, scan_vectors>(padding, group);
    vec<held> total = spread_last<held>(group[scan_vectors - 1]);
    for (std::size_t k = depth; k-- != 0;) {
      join_to_each<Op, held, scan_vectors>(broadcast(static_cast<held>(subtrees[k])), group);
    }
    if constexpr (real<T>) {
      if (may_hold_nan<Op, T>(group)) [[unlikely]] {
        SAMEBITS_UNROLL
        for (vec<T>& v : group) v = canonical_lanes<T>(v);
      }
    }
    if (exclusive) {
      SAMEBITS_UNROLL
      for (vec<held>& v : group) {
        const vec<held> prefixes = v;
        v = shift_in<held>(before, prefixes);
        before = prefixes;
      }
    }
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < scan_vectors; ++k) store(to + k * lanes<held>, group[k]);
    if (to == last_group) {
      __builtin_memcpy(out + i, last_group, opaque_bits((count - i) * sizeof(T)));
      return;
    }
    for (std::size_t pairs = groups++; is_associative<Op, T> ? depth != 0 : pairs % 2 == 1;
         pairs /= 2) {
      total = combine_lanes<Op, held>(broadcast(static_cast<held>(subtrees[--depth])), total);
    }
    subtrees[depth++] = static_cast<T>(lane<held>(total, 0));
  }
  carries.depth = depth;
  carries.position += count;
}
