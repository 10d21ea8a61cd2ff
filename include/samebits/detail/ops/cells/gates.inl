// The sigmoid and tanh of the recurrent cells. For double they are the library's. Its float ones
// work in double, which most GPUs do slowly, so the cells have their own, in float alone. These
// operations and their order are the definition, and must never change.

/// e^x + shift, for |x| <= 87.
template <std::same_as<float> T>
SAMEBITS_LANEWISE vec<T> exp_plus(vec<T> x, T shift) noexcept {
  const f32s offset = broadcast(0x1.8p23F + 127);
  const f32s shifted = fused_multiply_add(x, broadcast(0x1.715476p+0F), offset);
  const f32s n = subtract(shifted, offset);
  const f32s near = fused_multiply_add(n, broadcast(-0x1.62e430p-1F), x);
  const f32s r = fused_multiply_add(n, broadcast(0x1.05c610p-29F), near);
  f32s tail = fused_multiply_add(broadcast(0x1.a01a02p-13F), r, broadcast(0x1.6c16c2p-10F));
  tail = fused_multiply_add(tail, r, broadcast(0x1.111112p-7F));
  tail = fused_multiply_add(tail, r, broadcast(0x1.555556p-5F));
  tail = fused_multiply_add(tail, r, broadcast(0x1.555556p-3F));
  tail = fused_multiply_add(tail, r, broadcast(0.5F));
  const f32s power = real_of(bits_of(shifted) << 23);
  return fused_multiply_add(fused_multiply_add(tail, multiply(r, r), r), power,
                            add(power, broadcast(shift)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> gate_sigmoid(vec<T> x) noexcept {
  if constexpr (std::same_as<T, double>) {
    return math::evaluate<rounding::nearest>(sigmoid_function{}, x);
  } else {
    constexpr auto sign = float_format<T>::sign;
    const u32s bits = bits_of(x);
    const vec<T> size = at_most(real_of(bits & ~sign), T{87});
    const vec<T> negated = real_of(bits_of(size) | (~bits & sign));
    return divide(broadcast(T{1}), exp_plus<T>(negated, 1));
  }
}

template <real T>
SAMEBITS_LANEWISE vec<T> gate_tanh(vec<T> x) noexcept {
  if constexpr (std::same_as<T, double>) {
    return math::evaluate<rounding::nearest>(tanh_function{}, x);
  } else {
    constexpr auto sign = float_format<T>::sign;
    const u32s bits = bits_of(x);
    const vec<T> size = at_most(real_of(bits & ~sign), T{10});
    const vec<T> t = exp_plus<T>(add(size, size), -1);
    return real_of(bits_of(divide(t, add(t, broadcast(T{2})))) | (bits & sign));
  }
}
