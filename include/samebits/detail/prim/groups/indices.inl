// The least and the greatest index, in one pass.

template <class V>
SAMEBITS_LANEWISE void widen_bounds(V a, V b, V& low, V& high) noexcept {
  using held = lane_of<V>;
  low = combine_lanes<minimum, held>(low, combine_lanes<minimum, held>(a, b));
  high = combine_lanes<maximum, held>(high, combine_lanes<maximum, held>(a, b));
}

template <class Op, std::size_t Bytes = sizeof(u64s) / 2, class V>
SAMEBITS_LANEWISE lane_of<V> extreme_lane(V v) noexcept {
  if constexpr (!has_lanes) {
    return v;
  } else if constexpr (Bytes < larger<std::size_t>(sizeof(lane_of<V>), 4)) {
    lane_of<V> found = v[0];
    for (std::size_t k = 1; k < 4 / sizeof found; ++k) found = Op::apply(found, v[k]);
    return found;
  } else {
    return extreme_lane<Op, Bytes / 2>(combine_lanes<Op, lane_of<V>>(v, swap_lanes<Bytes>(v)));
  }
}

/// `count` is not 0.
template <integer Index>
SAMEBITS_ENTRY index_bounds<Index> find_bounds(const Index* index, std::size_t count) noexcept {
  using held = lane_t<Index>;
  constexpr std::size_t step = 2 * lanes<held>;
  if (count < step) {
    index_bounds<Index> found{index[0], index[0]};
    for (std::size_t i = 1; i < count; ++i) found.include({index[i], index[i]});
    return found;
  }
  vec<held> low = load<held>(index);
  vec<held> high = low;
  for (std::size_t i = 0; i + step < count; i += step) {
    read_ahead(index + i, 4096);
    widen_bounds(load_once<held>(index + i), load_once<held>(index + i + step / 2), low, high);
  }
  widen_bounds(load<held>(index + count - step), load<held>(index + count - step / 2), low, high);
  return {static_cast<Index>(extreme_lane<minimum>(low)),
          static_cast<Index>(extreme_lane<maximum>(high))};
}
