// Sums in whatever order is quickest, for `fast_atomic`.

/// Adds `Count` vectors, a power of two, lane by lane.
template <std::size_t Count, real T, bool Products>
SAMEBITS_LANEWISE vec<T> add_vectors(leaves<T, Products> from, std::size_t i) noexcept {
  if constexpr (Count == 1) {
    return load_leaves(from, i);
  } else {
    const vec<T> left = add_vectors<Count / 2>(from, i);
    return add(left, add_vectors<Count / 2>(from, i + Count / 2 * lanes<T>));
  }
}

template <real T, std::size_t Bytes = sizeof(vec<T>) / 2>
SAMEBITS_LANEWISE T add_lanes(vec<T> v) noexcept {
  if constexpr (Bytes < sizeof(T)) {
    return lane<T>(v, 0);
  } else {
    return add_lanes<T, Bytes / 2>(add(v, swap_lanes<Bytes>(v)));
  }
}

/// Adds the run of `Vectors` vectors, and the shorter ones, that the bits of `count` stand for.
template <std::size_t Vectors, real T, bool Products>
SAMEBITS_LANEWISE vec<T> add_runs(vec<T> total, std::size_t count,
                                  leaves<T, Products> from) noexcept {
  constexpr std::size_t run = Vectors * lanes<T>;
  if constexpr (Vectors == 0) {
    const std::size_t i = count - count % lanes<T>;
    return i == count ? total : add(total, fold_last_group<plus, 0>(from, i, count));
  } else {
    if ((count & run) != 0) total = add(total, add_vectors<Vectors>(from, count & (0 - 2 * run)));
    return add_runs<Vectors / 2>(total, count, from);
  }
}

/// The sum of the lanes of `total` and of a few leaves.
template <real T, bool Products>
SAMEBITS_LANEWISE T add_rest(vec<T> total, std::size_t count, leaves<T, Products> from) noexcept {
  constexpr std::size_t step = 8 * lanes<T>;
  for (; count >= step; count -= step, from = from.after(step)) {
    total = add(total, add_vectors<8>(from, 0));
  }
  return add_lanes<T>(add_runs<4>(total, count, from));
}

/// It reads whole cache lines, and from several places at once: memory then delivers the most.
template <real T, bool Products>
SAMEBITS_ENTRY T add_in_parts(std::size_t count, leaves<T, Products> from) noexcept {
  constexpr std::size_t parts = Products ? 2 : 8;
  constexpr std::size_t vectors = larger(cache_line / sizeof(vec<T>), 8 / parts);
  constexpr std::size_t step = vectors * lanes<T>;
  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(from.x)) % cache_line / sizeof(T);
  const bool is_far = count > near_bytes / (2 * sizeof(T));
  vec<T> totals[parts];
  SAMEBITS_UNROLL
  for (vec<T>& total : totals) total = broadcast(identity<plus, T>());
  for (std::size_t i = 0; i < head; i += lanes<T>) {
    totals[0] = add(totals[0], fold_last_group<plus, 0>(from, i, smaller(head, i + lanes<T>)));
  }
  from = from.after(head);
  const std::size_t part = (count - head) / (parts * step) * step;
  for (std::size_t i = 0; i < part; i += step) {
    SAMEBITS_UNROLL
    for (std::size_t p = 0; p < parts; ++p) {
      if (Products && is_far) {
        SAMEBITS_UNROLL
        for (std::size_t j = 0; j < step; j += cache_line / sizeof(T))
          fetch_ahead(from, p * part + i + j, 512);
      }
      totals[p] = add(totals[p], add_vectors<vectors>(from, p * part + i));
    }
  }
  SAMEBITS_UNROLL
  for (std::size_t p = parts - 1; p != 0; --p) totals[p / 2] = add(totals[p / 2], totals[p]);
  return add_rest(totals[0], count - head - parts * part, from.after(parts * part));
}

template <real T, bool Products>
SAMEBITS_ENTRY T add_in_any_order(std::size_t count, leaves<T, Products> from) noexcept {
  if (count >= 2048 / sizeof(T)) [[unlikely]] {
    return add_in_parts(count, from);
  }
  return add_rest(broadcast(identity<plus, T>()), count, from);
}
