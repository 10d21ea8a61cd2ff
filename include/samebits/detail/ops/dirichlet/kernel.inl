// Dirichlet draws in bulk. Every array has room for whole vectors.

namespace sampling {

/// Makes one attempt for each shape, lists the places left open, and returns how many.
template <real T>
SAMEBITS_ENTRY std::size_t attempt_split_gammas(const T* shapes, const std::byte* from,
                                                std::size_t count, T* values, T* powers,
                                                std::uint32_t* open) noexcept {
  using input = words<bits_t<T>, 2>;
  open_list list{open, 0};
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const split_gamma<T> draw =
        try_split_gamma<T>(load<T>(shapes + i), load_inputs<input>(from + i * sizeof(input)));
    store(values + i, draw.value);
    store(powers + i, draw.power);
    list_open<T>(draw.open, i, list);
  }
  while (list.count != 0 && open[list.count - 1] >= count) --list.count;
  return list.count;
}

/// For rows of two, which are neighbouring lanes.
template <real T>
SAMEBITS_INLINE vec<T> normalised_pairs(vec<T> values, vec<T> powers) noexcept {
  vec<T> shares = share_of<T>(values, powers, lesser(powers, swap_lanes<sizeof(T)>(powers)));
  const mask<T> overflows =
      is_equal(bits_of(add(shares, swap_lanes<sizeof(T)>(shares))), float_format<T>::infinity);
  shares = multiply(shares, select(overflows, broadcast(share_shrink<T>), constant<T, 1>()));
  return divide(shares, add(shares, swap_lanes<sizeof(T)>(shares)));
}

/// Divides the draws of each row by their sum. `powers` is lost.
template <real T>
SAMEBITS_ENTRY void normalise_rows(std::size_t rows, std::size_t size, T* values,
                                   T* powers) noexcept {
  const std::size_t count = rows * size;
  if constexpr (has_lanes) {
    for (std::size_t i = 0; size == 2 && i < count; i += lanes<T>) {
      store(values + i, normalised_pairs<T>(load<T>(values + i), load<T>(powers + i)));
    }
    if (size == 2) return;
  }
  for (T* row = powers; row != powers + count; row += size) {
    bits_t<T> least = to_bits(row[0]);
    for (std::size_t j = 1; j < size; ++j) least = smaller(least, to_bits(row[j]));
    for (std::size_t j = 0; j < size; ++j) row[j] = pinned::subtract(row[j], from_bits<T>(least));
  }
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(values + i, share_of<T>(load<T>(values + i), load<T>(powers + i), vec<T>{}));
  }
  for (std::size_t i = 0; i < count; i += size) {
    const T total = total_of_shares(values + i, size);
    for (std::size_t j = 0; j < size; ++j) powers[i + j] = total;
  }
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(values + i, divide(load<T>(values + i), load<T>(powers + i)));
  }
}

}  // namespace sampling
