// The operations listed in vector.inl, for AVX-512.
// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal

#include <samebits/detail/simd/x86.inl>

/// An instruction on integers of each size. The arguments are those of `asm`, around the suffix.
#define SAMEBITS_ON_INTEGERS(V, instruction, ...) \
  if constexpr (sizeof(lane_of<V>) == 1) {        \
    asm(instruction "b " __VA_ARGS__);            \
  } else if constexpr (sizeof(lane_of<V>) == 2) { \
    asm(instruction "w " __VA_ARGS__);            \
  } else if constexpr (sizeof(lane_of<V>) == 4) { \
    asm(instruction "d " __VA_ARGS__);            \
  } else {                                        \
    asm(instruction "q " __VA_ARGS__);            \
  }

SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept {
  return __builtin_convertvector(as<vec<std::int64_t>>(v), f64s);
}

SAMEBITS_LANEWISE f32s narrowed(f64s v) noexcept {
  f32s floats;
  asm("vcvtpd2ps {%1, %t0|%t0, %1}" : "=v"(floats) : "v"(v));
  return floats;
}

SAMEBITS_LANEWISE half_vec<std::uint16_t> shortened(u32s v) noexcept {
  half_vec<std::uint16_t> packed;
  asm("vpmovdw {%1, %0|%0, %1}" : "=v"(packed) : "v"(v));
  return packed;
}

/// The table takes the first operand for a quiet or signalling NaN, and else the second.
template <real T>
SAMEBITS_LANEWISE vec<T> with_canonical_nans(vec<T> v) noexcept {
  const vec<bits_t<T>> table = broadcast(bits_t<T>{0x11111100});
  vec<bits_t<T>> result = broadcast(float_format<T>::nan);
  SAMEBITS_ON_REALS(vec<T>, "vfixupimm", "{$0, %2, %1, %0|%0, %1, %2, 0}" : "+v"(result) : "v"(v),
                    "v"(table))
  return as<vec<T>>(result);
}

template <class V>
SAMEBITS_LANEWISE V pick(V a, V b, u32s order) noexcept {
  asm("vpermt2d {%2, %1, %0|%0, %1, %2}" : "+v"(a) : "v"(order), "v"(b));
  return a;
}

SAMEBITS_LANEWISE f64s look_up(const double* table, u64s index) noexcept {
  f64s front = load<double>(table);
  const f64s back = load<double>(table + 8);
#if defined(__clang__)
  asm("vpermt2pd {%2, %1, %0|%0, %1, %2}" : "+v"(front) : "v"(index), "v"(back));
  return front;
#else
  return __builtin_shuffle(front, back, index);
#endif
}

template <relation Relation, class V>
SAMEBITS_LANEWISE mask<lane_of<V>> compare(V a, V b) noexcept {
  constexpr int code = static_cast<int>(Relation);
  decltype(mask<lane_of<V>>::bits) bits = 0;
#define SAMEBITS_OPERANDS "{%3, %2, %1, %0|%0, %1, %2, %3}" : "=k"(bits) : "v"(a), "v"(b), "i"(code)
  if constexpr (real<lane_of<V>>) {
    SAMEBITS_ON_REALS(V, "vcmp", SAMEBITS_OPERANDS)
  } else if constexpr (std::is_signed_v<lane_of<V>>) {
    SAMEBITS_ON_INTEGERS(V, "vpcmp", SAMEBITS_OPERANDS)
  } else {
    SAMEBITS_ON_INTEGERS(V, "vpcmpu", SAMEBITS_OPERANDS)
  }
#undef SAMEBITS_OPERANDS
  return {bits};
}

template <std::size_t Bytes, class V>
SAMEBITS_LANEWISE V select_bits(lane_mask<Bytes> where, V yes, V no) noexcept {
  SAMEBITS_ON_INTEGERS(V, "vpblendm", "{%2, %1, %0%{%3%}|%0%{%3%}, %1, %2}" : "=v"(no) : "v"(no),
                       "v"(yes), "Yk"(where.bits))
  return no;
}

/// The words of `b` whose bits are set in `Words`, and else those of `a`.
template <std::uint32_t Words, class V>
SAMEBITS_LANEWISE V blend(V a, V b) noexcept {
  return select_bits(mask<float>{Words}, b, a);
}

template <class V>
SAMEBITS_LANEWISE V add_where(mask<lane_of<V>> where, V a, V b) noexcept {
  SAMEBITS_ON_REALS(V, "vadd", "{%1, %0, %0%{%2%}|%0%{%2%}, %0, %1}" : "+v"(a) : "v"(b),
                    "Yk"(where.bits))
  return a;
}

template <class T>
SAMEBITS_LANEWISE mask<T> mask_from(std::uint64_t bits) noexcept {
  return {static_cast<decltype(mask<T>::bits)>(bits)};
}

template <std::size_t Bytes>
inline constexpr std::size_t flags_per_lane = 1;

template <std::size_t Bytes>
SAMEBITS_LANEWISE auto flags_of(lane_mask<Bytes> m) noexcept {
  return m.bits;
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE V masked_load(lane_mask<Bytes> where, const void* from) noexcept {
  V v;
  asm("vmovdqu%c3 {%1, %0%{%2%}%{z%}|%0%{%2%}%{z%}, %1}"
      : "=v"(v)
      : "m"(*static_cast<const typename memory_of_size<V>::type*>(from)), "Yk"(where.bits),
        "i"(8 * Bytes));
  return v;
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE V masked_load(lane_mask<Bytes> where, const void* from, V fill) noexcept {
  asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}"
      : "+v"(fill)
      : "m"(*static_cast<const typename memory_of_size<V>::type*>(from)), "Yk"(where.bits),
        "i"(8 * Bytes));
  return fill;
}

template <class V, std::size_t Bytes>
SAMEBITS_LANEWISE void masked_store(lane_mask<Bytes> where, void* to, V v) noexcept {
  asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}"
      : "+m"(*static_cast<typename memory_of_size<V>::type*>(to))
      : "v"(v), "Yk"(where.bits), "i"(8 * Bytes));
}

#undef SAMEBITS_ON_INTEGERS
#undef SAMEBITS_ON_REALS
// NOLINTEND(bugprone-branch-clone)
