// The operations listed in vector.inl, for AArch64's NEON.

#define SAMEBITS_VECTOR_INSTRUCTION(name, instruction)                  \
  SAMEBITS_LANEWISE f32s name(f32s a, f32s b) noexcept {                \
    asm(instruction " %0.4s, %1.4s, %2.4s" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                           \
  }                                                                     \
  SAMEBITS_LANEWISE f64s name(f64s a, f64s b) noexcept {                \
    asm(instruction " %0.2d, %1.2d, %2.2d" : "=w"(a) : "w"(a), "w"(b)); \
    return a;                                                           \
  }

SAMEBITS_VECTOR_INSTRUCTION(add, "fadd")
SAMEBITS_VECTOR_INSTRUCTION(subtract, "fsub")
SAMEBITS_VECTOR_INSTRUCTION(multiply, "fmul")
SAMEBITS_VECTOR_INSTRUCTION(divide, "fdiv")
SAMEBITS_VECTOR_INSTRUCTION(lesser, "fmin")
SAMEBITS_VECTOR_INSTRUCTION(greater, "fmax")
#undef SAMEBITS_VECTOR_INSTRUCTION

SAMEBITS_LANEWISE f32s square_root(f32s a) noexcept {
  asm("fsqrt %0.4s, %0.4s" : "+w"(a));
  return a;
}

SAMEBITS_LANEWISE f64s square_root(f64s a) noexcept {
  asm("fsqrt %0.2d, %0.2d" : "+w"(a));
  return a;
}

SAMEBITS_LANEWISE f32s fused_multiply_add(f32s a, f32s b, f32s c) noexcept {
  asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
}

SAMEBITS_LANEWISE f64s fused_multiply_add(f64s a, f64s b, f64s c) noexcept {
  asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
  return c;
}

/// fmin already orders the zeros and propagates NaN.
template <real T>
SAMEBITS_LANEWISE vec<T> minimum_of(vec<T> a, vec<T> b) noexcept {
  return lesser(a, b);
}

SAMEBITS_LANEWISE f32s to_real(u32s v) noexcept { return vcvtq_f32_u32(as<uint32x4_t>(v)); }
SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept { return vcvtq_f64_u64(as<uint64x2_t>(v)); }

template <real T>
SAMEBITS_LANEWISE vec<T> load_partial(const T* from, std::size_t count, vec<T> fill) noexcept {
  auto bits = as<vec<bits_t<T>>>(fill);
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; ++i) {
    if (i < count) bits[i] = to_bits(from[i]);
  }
  return as<vec<T>>(bits);
}

SAMEBITS_LANEWISE f64s load_widened(const float* from) noexcept {
  return vcvt_f64_f32(vld1_f32(from));
}

template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(vec<T> a, vec<T> b) noexcept {
  if constexpr (sizeof(T) == 4) {
    return {vuzp1q_f32(a, b), vuzp2q_f32(a, b)};
  } else {
    return {vuzp1q_f64(a, b), vuzp2q_f64(a, b)};
  }
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(vec<T> a, vec<T> b) noexcept {
  if constexpr (sizeof(T) == 4) {
    return {vzip1q_u32(a, b), vzip2q_u32(a, b)};
  } else {
    return {vzip1q_u64(a, b), vzip2q_u64(a, b)};
  }
}

SAMEBITS_LANEWISE u64s multiply_halves(u64s a, u64s b) noexcept {
  return vmull_u32(vmovn_u64(a), vmovn_u64(b));
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE u64s swap_lanes(u64s v) noexcept {
  if constexpr (Bytes == 8) {
    return vextq_u64(v, v, 1);
  } else {
    return as<u64s>(vrev64q_u32(as<uint32x4_t>(v)));
  }
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s order) noexcept {
  return as<u32s>(vqtbl1q_u8(as<uint8x16_t>(a), as<uint8x16_t>(order * 0x04040404U + 0x03020100U)));
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s b, u32s order) noexcept {
  return order < 4 ? pick(a, order) : pick(b, order - 4);
}

template <int Order>
SAMEBITS_LANEWISE u32s pick_in_quads(u32s a) noexcept {
  return pick(a, broadcast(std::uint32_t{Order}) >> (2 * lane_numbers<std::uint32_t>()) & 3);
}

template <int Lanes>
SAMEBITS_LANEWISE u32s blend(u32s a, u32s b) noexcept {
  return (broadcast(std::uint32_t{Lanes}) >> lane_numbers<std::uint32_t>() & 1) != 0 ? b : a;
}

/// Sets the bits of those lanes.
template <class Reals>
SAMEBITS_LANEWISE u64s either_is_nan(Reals a, Reals b) noexcept {
  a = greater(a, b);
  if constexpr (sizeof(a[0]) == 4) {
    asm("fcmeq %0.4s, %0.4s, %0.4s" : "+w"(a));
  } else {
    asm("fcmeq %0.2d, %0.2d, %0.2d" : "+w"(a));
  }
  return ~as<u64s>(a);
}

SAMEBITS_LANEWISE bool any_set(u64s v) noexcept { return vmaxvq_u32(as<uint32x4_t>(v)) != 0; }
