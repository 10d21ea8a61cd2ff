// The operations listed in vector.inl that AVX2 and AVX-512 spell alike.
// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal

/// An instruction on floats and on doubles. The arguments are those of `asm`, around the suffix.
#define SAMEBITS_ON_REALS(V, instruction, ...) \
  if constexpr (sizeof(lane_of<V>) == 4) {     \
    asm(instruction "ps " __VA_ARGS__);        \
  } else {                                     \
    asm(instruction "pd " __VA_ARGS__);        \
  }

#define SAMEBITS_OF_TWO(name, instruction)                                    \
  SAMEBITS_LANEWISE f32s name(f32s a, f32s b) noexcept {                      \
    asm(instruction "ps {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b)); \
    return a;                                                                 \
  }                                                                           \
  SAMEBITS_LANEWISE f64s name(f64s a, f64s b) noexcept {                      \
    asm(instruction "pd {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b)); \
    return a;                                                                 \
  }

SAMEBITS_OF_TWO(add, "vadd")
SAMEBITS_OF_TWO(subtract, "vsub")
SAMEBITS_OF_TWO(multiply, "vmul")
SAMEBITS_OF_TWO(divide, "vdiv")
SAMEBITS_OF_TWO(lesser, "vmin")
SAMEBITS_OF_TWO(greater, "vmax")
#undef SAMEBITS_OF_TWO

template <class V>
SAMEBITS_LANEWISE V square_root(V a) noexcept {
  SAMEBITS_ON_REALS(V, "vsqrt", "%0, %0" : "+v"(a))
  return a;
}

template <class V>
SAMEBITS_LANEWISE V fused_multiply_add(V a, V b, V c) noexcept {
  SAMEBITS_ON_REALS(V, "vfmadd231", "{%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b))
  return c;
}

template <class V>
SAMEBITS_LANEWISE V fused(V a, V b, V c) noexcept {
  SAMEBITS_ON_REALS(V, "vfmadd213", "{%2, %1, %0|%0, %1, %2}" : "+v"(a) : "v"(b), "v"(c))
  return a;
}

template <class V>
SAMEBITS_LANEWISE V residual(V a, V b, V c) noexcept {
  SAMEBITS_ON_REALS(V, "vfnmadd231", "{%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b))
  return c;
}

/// vmin returns its second operand for NaN and for two zeros, so the bits of both orders together
/// keep a NaN and a minus sign.
template <real T>
SAMEBITS_LANEWISE vec<T> minimum_of(vec<T> a, vec<T> b) noexcept {
  return as<vec<T>>(as<u64s>(lesser(a, b)) | as<u64s>(lesser(b, a)));
}

// Clang makes one instruction of each of the next three, from plain code, and GCC does not. Only
// GCC can be offered memory for an operand: Clang would put a register there.

SAMEBITS_LANEWISE u64s multiply_halves(u64s a, u64s b) noexcept {
#if defined(__clang__)
  return (a & 0xffffffffU) * (b & 0xffffffffU);
#else
  asm("vpmuludq {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "%v"(a), "vm"(b));
  return a;
#endif
}

SAMEBITS_LANEWISE f64s extended(half_vec<float> v) noexcept {
#if defined(__clang__)
  return __builtin_convertvector(v, f64s);
#else
  f64s wide;
  asm("vcvtps2pd {%1, %0|%0, %1}" : "=v"(wide) : "vm"(v));
  return wide;
#endif
}

SAMEBITS_LANEWISE u32s extended(half_vec<std::uint16_t> v) noexcept {
#if defined(__clang__)
  return __builtin_convertvector(v, u32s);
#else
  u32s wide;
  asm("vpmovzxwd {%1, %0|%0, %1}" : "=v"(wide) : "vm"(v));
  return wide;
#endif
}

SAMEBITS_LANEWISE half_vec<float> shortened(f64s v) noexcept {
  half_vec<float> floats;
  asm("vcvtpd2ps {%1, %0|%0, %1}" : "=v"(floats) : "v"(v));
  return floats;
}

// Every processor with AVX2 and FMA also converts halves. That is not among the region's target
// options, since older compilers cannot ask for it at run time.

SAMEBITS_LANEWISE f32s from_halves(half_vec<std::uint16_t> bits) noexcept {
  f32s v;
#if defined(__clang__)
  asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(v) : "v"(bits));
#else
  asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(v) : "vm"(bits));
#endif
  return v;
}

SAMEBITS_LANEWISE half_vec<std::uint16_t> to_halves(f32s v) noexcept {
  half_vec<std::uint16_t> bits;
  asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(bits) : "v"(v));
  return bits;
}

template <class V>
SAMEBITS_LANEWISE V pick(V a, u32s order) noexcept {
  asm("vpermd {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(order), "v"(a));
  return a;
}

/// The memory operand of a masked access. Intel's syntax states its size, and 16-bit lanes fill
/// only half a vector.
template <class V>
struct memory_of_size {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes from an alias
  typedef char type __attribute__((vector_size(sizeof(V)), aligned(1), may_alias));
};
// NOLINTEND(bugprone-branch-clone)
