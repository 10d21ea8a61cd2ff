// cuRAND's conversions from words to values in (0, 1].

/// The word, rounded to nearest, times 2^-32, plus 2^-33. Its halves convert exactly.
SAMEBITS_LANEWISE f32s map_word(lane_tag /*tag*/, curand_unit<float> /*map*/, u32s word) noexcept {
  const f32s rounded = add(multiply(to_real(word >> 16), broadcast(0x1p-16F)),
                           multiply(to_real(word & 0xffffU), broadcast(0x1p-32F)));
  return add(rounded, broadcast(0x1p-33F));
}

SAMEBITS_LANEWISE f64s map_word(lane_tag /*tag*/, curand_unit<double> /*map*/, u64s word) noexcept {
  const u64s numerator = (word & 0xffffffffU) ^ word >> 32 << 21;
  return add(multiply(to_real(numerator), broadcast(0x1p-53)), broadcast(0x1p-54));
}
