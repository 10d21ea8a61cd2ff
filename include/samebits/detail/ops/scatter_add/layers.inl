// Sums down the layers. Each lane has a tree of its own.

/// The trees of the first `counts` of `Depth` layers.
template <int Depth, real T>
SAMEBITS_LANEWISE vec<T> fold_some_layers(const T* values, std::size_t pitch,
                                          signed_lanes<T> counts) noexcept {
  if constexpr (Depth == 1) {
    const auto padding = as<signed_lanes<T>>(broadcast(identity<plus, T>()));
    return as<vec<T>>(select(is_greater(counts, 0), as<signed_lanes<T>>(load<T>(values)), padding));
  } else {
    constexpr int half = Depth / 2;
    const vec<T> upper = fold_some_layers<half>(values, pitch, counts);
    if (Depth == 8 && !any(is_greater(counts, half))) return upper;
    return add(upper, fold_some_layers<half>(values + half * pitch, pitch, counts - half));
  }
}

template <real T>
SAMEBITS_ENTRY std::size_t fold_layers(const layered_cells<T>& given, T* out) noexcept {
  static_assert(most_layers == 32);
  const layered_cells<T> cells = given;  // a copy that the stores cannot change
  std::size_t added = 0;
  for (std::size_t k = 0; k < cells.span; k += lanes<T>) {
    const auto counts = as<signed_lanes<T>>(load<bits_t<T>>(cells.counts + k));
    const vec<T> padding = broadcast(identity<plus, T>());
    vec<T> eights[4] = {padding, padding, padding, padding};
    signed_lanes<T> left = counts;
    for (std::size_t e = 0; any(is_greater(left, 0)); ++e, left -= 8) {
      eights[e] = fold_some_layers<8>(cells.values + 8 * e * cells.pitch + k, cells.pitch, left);
    }
    const vec<T> tree = add(add(eights[0], eights[1]), add(eights[2], eights[3]));
    if (tuning.has_masked_access && out != nullptr && k + lanes<T> <= cells.span) {
      const mask<T> wanted = is_greater(counts, 0);
      read_ahead(out + k, 2048);
      store_where(wanted, out + k, with_canonical_nans<T>(add(load_where(wanted, out + k), tree)));
      added += lanes<T>;
    } else {
      store(cells.values + k, tree);
    }
  }
  return added;
}
