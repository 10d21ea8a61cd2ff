// The operations listed in vector.inl, for AVX2.
// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal

#include <samebits/detail/simd/x86.inl>

/// AVX2 has no such conversion: each half goes into the significand of a power of two.
SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept {
  constexpr std::uint64_t two_to_52 = 0x4330000000000000;
  constexpr std::uint64_t two_to_84 = 0x4530000000000000;
  const f64s high = as<f64s>((v >> 32) | two_to_84);
  const f64s low = as<f64s>((v & 0xffffffffU) | two_to_52);
  return add(subtract(high, broadcast(0x1.00000001p84)), low);
}

SAMEBITS_LANEWISE f32s narrowed(f64s v) noexcept {
  f32s floats;
  asm("vcvtpd2ps {%1, %x0|%x0, %1}" : "=x"(floats) : "x"(v));
  return floats;
}

/// Each lane is below 2^16.
SAMEBITS_LANEWISE half_vec<std::uint16_t> shortened(u32s v) noexcept {
  half_vec<std::uint16_t> packed;
  asm("vextracti128 {$1, %1, %0|%0, %1, 1}\n\tvpackusdw {%0, %x1, %0|%0, %x1, %0}"
      : "=&x"(packed)
      : "x"(v));
  return packed;
}

/// The words of `b` whose bits are set in `Words`, and else those of `a`.
template <std::uint32_t Words, class V>
SAMEBITS_LANEWISE V blend(V a, V b) noexcept {
  asm("vpblendd {%3, %2, %1, %0|%0, %1, %2, %3}" : "=x"(a) : "x"(a), "x"(b), "i"(Words));
  return a;
}

template <relation Relation, class V>
SAMEBITS_LANEWISE V compare_reals(V a, V b) noexcept {
  constexpr int code = static_cast<int>(Relation);
  SAMEBITS_ON_REALS(V, "vcmp", "{%3, %2, %1, %0|%0, %1, %2, %3}" : "=x"(a) : "x"(a), "x"(b),
                    "i"(code))
  return a;
}

template <std::size_t Bytes, class V>
SAMEBITS_LANEWISE V select_bits(lane_mask<Bytes> where, V yes, V no) noexcept {
  return where.bits < 0 ? yes : no;
}

template <std::size_t Bytes>
inline constexpr std::size_t flags_per_lane = Bytes;

template <std::size_t Bytes>
SAMEBITS_LANEWISE std::uint32_t flags_of(lane_mask<Bytes> m) noexcept {
  std::uint32_t flags = 0;
  asm("vpmovmskb {%1, %0|%0, %1}" : "=r"(flags) : "x"(m.bits));
  return flags;
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE V masked_load(lane_mask<Bytes> where, const void* from) noexcept {
  V v;
  asm("vpmaskmovd {%2, %1, %0|%0, %1, %2}"
      : "=x"(v)
      : "x"(where.bits), "m"(*static_cast<const typename memory_of_size<V>::type*>(from)));
  return v;
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE V masked_load(lane_mask<Bytes> where, const void* from, V fill) noexcept {
  using bits = decltype(where.bits);
  return as<V>(select_bits(where, masked_load<bits>(where, from), as<bits>(fill)));
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE void masked_store(lane_mask<Bytes> where, void* to, V v) noexcept {
  asm("vpmaskmovd {%2, %1, %0|%0, %1, %2}"
      : "+m"(*static_cast<typename memory_of_size<V>::type*>(to))
      : "x"(where.bits), "x"(v));
}

#undef SAMEBITS_ON_REALS

#include <samebits/detail/simd/vector_masks.inl>
// NOLINTEND(bugprone-branch-clone)
