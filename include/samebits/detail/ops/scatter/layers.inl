// Sums down the layers. Each lane has a tree of its own.

template <real T>
using layer_counts = vec<std::make_signed_t<bits_t<T>>>;

template <real T>
SAMEBITS_LANEWISE bool any_above(layer_counts<T> counts, int bound) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return counts > bound;
#else
  return any_set(as<u64s>(counts > bound));
#endif
}

/// The trees of the first `counts` of `Depth` layers.
template <int Depth, real T>
SAMEBITS_LANEWISE vec<T> fold_some_layers(const T* values, std::size_t pitch,
                                          layer_counts<T> counts) noexcept {
  if constexpr (Depth == 1) {
    const auto padding = as<layer_counts<T>>(broadcast(identity<plus, T>()));
    return as<vec<T>>(counts > 0 ? as<layer_counts<T>>(load<T>(values)) : padding);
  } else {
    constexpr int half = Depth / 2;
    const vec<T> upper = fold_some_layers<half>(values, pitch, counts);
    if (Depth == 8 && !any_above<T>(counts, half)) return upper;
    return add(upper, fold_some_layers<half>(values + half * pitch, pitch, counts - half));
  }
}

template <real T>
SAMEBITS_ENTRY std::size_t fold_layers(const layered_cells<T>& given,
                                       [[maybe_unused]] T* out) noexcept {
  static_assert(most_layers == 32);
  const layered_cells<T> cells = given;  // a copy that the stores cannot change
  std::size_t added = 0;
  for (std::size_t k = 0; k < cells.span; k += lanes<T>) {
    const auto counts = as<layer_counts<T>>(load<bits_t<T>>(cells.counts + k));
    const vec<T> padding = broadcast(identity<plus, T>());
    vec<T> eights[4] = {padding, padding, padding, padding};
    layer_counts<T> left = counts;
    for (std::size_t e = 0; any_above<T>(left, 0); ++e, left -= 8) {
      eights[e] = fold_some_layers<8>(cells.values + 8 * e * cells.pitch + k, cells.pitch, left);
    }
    const vec<T> tree = add(add(eights[0], eights[1]), add(eights[2], eights[3]));
#if SAMEBITS_VECTOR_BYTES >= 32
    if (out != nullptr && k + lanes<T> <= cells.span) {
      const auto wanted = as<u32s>(counts > 0);
      prefetch(out + k, 2048);
      const vec<T> sum = add(as<vec<T>>(load_where(out + k, wanted)), tree);
      store_where(out + k, wanted, as<u32s>(with_canonical_nans<T>(sum)));
      added += lanes<T>;
      continue;
    }
#endif
    store(cells.values + k, tree);
  }
  return added;
}
