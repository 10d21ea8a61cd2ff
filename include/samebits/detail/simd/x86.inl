// The operations listed in vector.inl that AVX2 and AVX-512 spell alike.

#define SAMEBITS_VECTOR_INSTRUCTION(name, instruction)                        \
  SAMEBITS_LANEWISE f32s name(f32s a, f32s b) noexcept {                      \
    asm(instruction "ps {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b)); \
    return a;                                                                 \
  }                                                                           \
  SAMEBITS_LANEWISE f64s name(f64s a, f64s b) noexcept {                      \
    asm(instruction "pd {%2, %1, %0|%0, %1, %2}" : "=v"(a) : "v"(a), "v"(b)); \
    return a;                                                                 \
  }

SAMEBITS_VECTOR_INSTRUCTION(add, "vadd")
SAMEBITS_VECTOR_INSTRUCTION(subtract, "vsub")
SAMEBITS_VECTOR_INSTRUCTION(multiply, "vmul")
SAMEBITS_VECTOR_INSTRUCTION(divide, "vdiv")
SAMEBITS_VECTOR_INSTRUCTION(lesser, "vmin")
SAMEBITS_VECTOR_INSTRUCTION(greater, "vmax")
#undef SAMEBITS_VECTOR_INSTRUCTION

SAMEBITS_LANEWISE f32s square_root(f32s a) noexcept {
  asm("vsqrtps %0, %0" : "+v"(a));
  return a;
}

SAMEBITS_LANEWISE f64s square_root(f64s a) noexcept {
  asm("vsqrtpd %0, %0" : "+v"(a));
  return a;
}

SAMEBITS_LANEWISE f32s fused_multiply_add(f32s a, f32s b, f32s c) noexcept {
  asm("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b));
  return c;
}

SAMEBITS_LANEWISE f64s fused_multiply_add(f64s a, f64s b, f64s c) noexcept {
  asm("vfmadd231pd {%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b));
  return c;
}

/// vmin returns its second operand for NaN and for two zeros, so the bits of both orders together
/// keep a NaN and a minus sign.
template <real T>
SAMEBITS_LANEWISE vec<T> minimum_of(vec<T> a, vec<T> b) noexcept {
  return as<vec<T>>(as<u64s>(lesser(a, b)) | as<u64s>(lesser(b, a)));
}
