// The operations listed in vector.inl, for AArch64's NEON.

/// An instruction on three vectors of floats or of doubles. The arguments are its operands.
#define SAMEBITS_ON_REALS(V, instruction, ...)             \
  if constexpr (sizeof(lane_of<V>) == 4) {                 \
    asm(instruction " %0.4s, %1.4s, %2.4s" : __VA_ARGS__); \
  } else {                                                 \
    asm(instruction " %0.2d, %1.2d, %2.2d" : __VA_ARGS__); \
  }

#define SAMEBITS_OF_TWO(name, instruction)                              \
  SAMEBITS_LANEWISE f32s name(f32s a, f32s b) noexcept {                \
    asm(instruction " %0.4s, %1.4s, %2.4s" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                           \
  }                                                                     \
  SAMEBITS_LANEWISE f64s name(f64s a, f64s b) noexcept {                \
    asm(instruction " %0.2d, %1.2d, %2.2d" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                           \
  }

SAMEBITS_OF_TWO(add, "fadd")
SAMEBITS_OF_TWO(subtract, "fsub")
SAMEBITS_OF_TWO(multiply, "fmul")
SAMEBITS_OF_TWO(divide, "fdiv")
SAMEBITS_OF_TWO(lesser, "fmin")
SAMEBITS_OF_TWO(greater, "fmax")
#undef SAMEBITS_OF_TWO

SAMEBITS_LANEWISE f32s square_root(f32s a) noexcept {
  asm("fsqrt %0.4s, %0.4s" : "+w"(a));
  return a;
}

SAMEBITS_LANEWISE f64s square_root(f64s a) noexcept {
  asm("fsqrt %0.2d, %0.2d" : "+w"(a));
  return a;
}

template <class V>
SAMEBITS_LANEWISE V fused_multiply_add(V a, V b, V c) noexcept {
  SAMEBITS_ON_REALS(V, "fmla", "+w"(c) : "w"(a), "w"(b))
  return c;
}

template <class V>
SAMEBITS_LANEWISE V fused(V a, V b, V c) noexcept {
  return fused_multiply_add(a, b, c);
}

template <class V>
SAMEBITS_LANEWISE V residual(V a, V b, V c) noexcept {
  SAMEBITS_ON_REALS(V, "fmls", "+w"(c) : "w"(a), "w"(b))
  return c;
}

/// fmin already orders the zeros and propagates NaN.
template <real T>
SAMEBITS_LANEWISE vec<T> minimum_of(vec<T> a, vec<T> b) noexcept {
  return lesser(a, b);
}

SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept { return __builtin_convertvector(v, f64s); }

SAMEBITS_LANEWISE u64s multiply_halves(u64s a, u64s b) noexcept {
  asm("umull %0.2d, %1.2s, %2.2s"
      : "=w"(a)
      : "w"(__builtin_convertvector(a, half_vec<std::uint32_t>)),
        "w"(__builtin_convertvector(b, half_vec<std::uint32_t>)));
  return a;
}

#define SAMEBITS_CONVERSION(To, name, From, instruction) \
  SAMEBITS_LANEWISE To name(From from) noexcept {        \
    To to;                                               \
    asm(instruction : "=w"(to) : "w"(from));             \
    return to;                                           \
  }

SAMEBITS_CONVERSION(f64s, extended, half_vec<float>, "fcvtl %0.2d, %1.2s")
SAMEBITS_CONVERSION(u32s, extended, half_vec<std::uint16_t>, "uxtl %0.4s, %1.4h")
SAMEBITS_CONVERSION(half_vec<float>, shortened, f64s, "fcvtn %0.2s, %1.2d")
SAMEBITS_CONVERSION(half_vec<std::uint16_t>, shortened, u32s, "xtn %0.4h, %1.4s")
SAMEBITS_CONVERSION(f32s, narrowed, f64s, "fcvtn %0.2s, %1.2d")
SAMEBITS_CONVERSION(f32s, from_halves, half_vec<std::uint16_t>, "fcvtl %0.4s, %1.4h")
SAMEBITS_CONVERSION(half_vec<std::uint16_t>, to_halves, f32s, "fcvtn %0.4h, %1.4s")
#undef SAMEBITS_CONVERSION

template <class V>
SAMEBITS_LANEWISE V pick(V a, u32s order) noexcept {
  asm("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(a) : "w"(a), "w"(order * 0x04040404U + 0x03020100U));
  return a;
}

template <relation Relation, class V>
SAMEBITS_LANEWISE V compare_reals(V a, V b) noexcept {
  if constexpr (Relation == relation::unordered) {
    a = greater(a, b);
    return as<V>(~as<u64s>(compare_reals<relation::equal>(a, a)));
  } else if constexpr (Relation == relation::equal) {
    SAMEBITS_ON_REALS(V, "fcmeq", "=w"(a) : "w"(b), "w"(a))
  } else if constexpr (Relation == relation::less) {
    SAMEBITS_ON_REALS(V, "fcmgt", "=w"(a) : "w"(b), "w"(a))
  } else {
    SAMEBITS_ON_REALS(V, "fcmge", "=w"(a) : "w"(b), "w"(a))
  }
  return a;
}

template <std::size_t Bytes, class V>
SAMEBITS_LANEWISE V select_bits(lane_mask<Bytes> where, V yes, V no) noexcept {
  return no ^ ((no ^ yes) & as<V>(where.bits));
}

template <std::size_t Bytes>
inline constexpr std::size_t flags_per_lane = 4 * Bytes;

template <std::size_t Bytes>
SAMEBITS_LANEWISE std::uint64_t flags_of(lane_mask<Bytes> m) noexcept {
  half_vec<std::uint8_t> flags;
  asm("shrn %0.8b, %1.8h, #4" : "=w"(flags) : "w"(m.bits));
  return as<std::uint64_t>(flags);
}

#undef SAMEBITS_ON_REALS

// Named in branches that only the x86 sets take.
template <class V, class... Arguments>
V masked_load(Arguments...) = delete;
template <std::uint32_t Words, class V>
V blend(V a, V b) = delete;

#include <samebits/detail/simd/vector_masks.inl>
