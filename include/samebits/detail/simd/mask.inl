// Masks. Each instruction set gives `compare`, `select_bits`, `mask_from`, and `flags_of`, which is
// a mask as an integer with `flags_per_lane` equal bits for each lane.

template <class V, class Value>
SAMEBITS_LANEWISE V in_each_lane(Value value) noexcept {
  if constexpr (std::same_as<V, Value>) {
    return value;
  } else {
    return broadcast(static_cast<lane_of<V>>(value));
  }
}

template <class V, class Other>
SAMEBITS_LANEWISE auto is_less(V a, Other b) noexcept {
  return compare<relation::less>(a, in_each_lane<V>(b));
}

template <class V, class Other>
SAMEBITS_LANEWISE auto is_at_most(V a, Other b) noexcept {
  return compare<relation::at_most>(a, in_each_lane<V>(b));
}

template <class V, class Other>
SAMEBITS_LANEWISE auto is_equal(V a, Other b) noexcept {
  return compare<relation::equal>(a, in_each_lane<V>(b));
}

template <class V, class Other>
SAMEBITS_LANEWISE auto is_at_least(V a, Other b) noexcept {
  return compare<relation::at_most>(in_each_lane<V>(b), a);
}

template <class V, class Other>
SAMEBITS_LANEWISE auto is_greater(V a, Other b) noexcept {
  return compare<relation::less>(in_each_lane<V>(b), a);
}

template <class Reals>
SAMEBITS_LANEWISE auto is_unordered(Reals a, Reals b) noexcept {
  return compare<relation::unordered>(a, b);
}

template <class T>
SAMEBITS_LANEWISE mask<T> first_lanes(std::size_t count) noexcept {
  if constexpr (std::is_integral_v<decltype(mask<T>::bits)>) {
    return mask_from<T>(sizeof(T) == 1 && count == 64 ? ~0ULL : (1ULL << count) - 1);
  } else {
    return is_less(lane_numbers<std::make_signed_t<bits_t<T>>>(), count);
  }
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE lane_mask<Bytes> operator&(lane_mask<Bytes> a, lane_mask<Bytes> b) noexcept {
  return {static_cast<decltype(a.bits)>(a.bits & b.bits)};
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE lane_mask<Bytes> operator|(lane_mask<Bytes> a, lane_mask<Bytes> b) noexcept {
  return {static_cast<decltype(a.bits)>(a.bits | b.bits)};
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE lane_mask<Bytes> operator^(lane_mask<Bytes> a, lane_mask<Bytes> b) noexcept {
  return {static_cast<decltype(a.bits)>(a.bits ^ b.bits)};
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE lane_mask<Bytes> operator!(lane_mask<Bytes> a) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return {!a.bits};
#else
  return {static_cast<decltype(a.bits)>(~a.bits)};
#endif
}

/// Reals are chosen by their bits, where no fast-math mode can reason about them.
template <std::size_t Bytes, class V>
SAMEBITS_LANEWISE V select(lane_mask<Bytes> where, V yes, V no) noexcept {
  static_assert(sizeof(lane_of<V>) == Bytes);
  if constexpr (real<lane_of<V>>) {
    return real_of(select_bits(where, bits_of(yes), bits_of(no)));
  } else {
    return select_bits(where, yes, no);
  }
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE bool any(lane_mask<Bytes> m) noexcept {
  return flags_of(m) != 0;
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE bool all(lane_mask<Bytes> m) noexcept {
  return flags_of(m) == ~0ULL >> (64 - lanes<unsigned_of_size<Bytes>> * flags_per_lane<Bytes>);
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE bool is_true(lane_mask<Bytes> m, std::size_t i) noexcept {
  return (std::uint64_t{flags_of(m)} >> i * flags_per_lane<Bytes> & 1) != 0;
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE std::size_t count_true(lane_mask<Bytes> m) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return flags_of(m);
#else
  return static_cast<std::size_t>(__builtin_popcountll(flags_of(m))) / flags_per_lane<Bytes>;
#endif
}

/// Some lane is true.
template <std::size_t Bytes>
SAMEBITS_LANEWISE std::size_t first_true([[maybe_unused]] lane_mask<Bytes> m) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return 0;
#else
  return static_cast<std::size_t>(__builtin_ctzll(flags_of(m))) / flags_per_lane<Bytes>;
#endif
}
