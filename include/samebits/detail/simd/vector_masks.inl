// Masks that are vectors, for AVX2 and NEON.

template <relation Relation, class V>
SAMEBITS_LANEWISE mask<lane_of<V>> compare(V a, V b) noexcept {
  using result = signed_lanes<lane_of<V>>;
  if constexpr (real<lane_of<V>>) {
    return {as<result>(compare_reals<Relation>(a, b))};
  } else if constexpr (Relation == relation::equal) {
    return {as<result>(a == b)};
  } else if constexpr (Relation == relation::less) {
    return {as<result>(a < b)};
  } else {
    return {as<result>(a <= b)};
  }
}

template <class T>
SAMEBITS_LANEWISE mask<T> mask_from(std::uint64_t bits) noexcept {
  mask<T> m{};
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; ++i) m.bits[i] = (bits >> i & 1) != 0 ? -1 : 0;
  return m;
}

template <real T>
SAMEBITS_LANEWISE vec<T> with_canonical_nans(vec<T> v) noexcept {
  using bits = vec<bits_t<T>>;
  const mask<T> is_number = compare<relation::equal>(v, v);
  return as<vec<T>>(select_bits(is_number, as<bits>(v), broadcast(float_format<T>::nan)));
}

template <class V>
SAMEBITS_LANEWISE V add_where(mask<lane_of<V>> where, V a, V b) noexcept {
  return real_of(select_bits(where, bits_of(add(a, b)), bits_of(a)));
}

template <class V>
SAMEBITS_LANEWISE V pick(V a, V b, u32s order) noexcept {
  constexpr std::uint32_t words = lanes<std::uint32_t>;
  const auto from_a = as<u32s>(pick(a, order % words));
  const auto from_b = as<u32s>(pick(b, order % words));
  return as<V>(from_a ^ ((from_a ^ from_b) & (0 - order / words)));
}

SAMEBITS_LANEWISE f64s look_up(const double* table, u64s index) noexcept {
#if SAMEBITS_VECTOR_BYTES == 16
  return f64s{table[index[0] % 16], table[index[1] % 16]};
#else
  index = index & 15;
  return f64s{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}
