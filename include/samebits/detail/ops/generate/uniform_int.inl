// Lemire's method ("Fast random integer generation in an interval", 2019).

namespace sampling {

/// The high and the low half of each 128-bit product.
SAMEBITS_LANEWISE vec_pair<std::uint64_t> full_product(u64s a, std::uint64_t b) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  const wide_product<std::uint64_t> product = detail::multiply_wide(a, b);
  return {product.high, product.low};
#else
  constexpr std::uint64_t half = 0xffffffff;
  const u64s bottom = multiply_halves(a, broadcast(b));
  u64s middle = multiply_halves(a >> 32, broadcast(b)) + (bottom >> 32);
  u64s top = middle >> 32;
  if (b > half) {
    middle = multiply_halves(a, broadcast(b >> 32)) + (middle & half);
    top += multiply_halves(a >> 32, broadcast(b >> 32)) + (middle >> 32);
  }
  return {top, middle << 32 | (bottom & half)};
#endif
}

template <class T>
SAMEBITS_LANEWISE outcome<std::uint64_t> attempt(
    const uniform_int_method<T>& method, lane_words<words<std::uint64_t, 1>> random) noexcept {
  if (method.count == 0) return {random.word[0] + method.low, u64s{}};
  const vec_pair<std::uint64_t> product = full_product(random.word[0], method.count);
  return {product.first + method.low, mask_of<std::uint64_t>(product.second < method.surplus)};
}

}  // namespace sampling
