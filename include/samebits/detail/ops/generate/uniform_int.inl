// Lemire's method ("Fast random integer generation in an interval", 2019).

namespace sampling {

template <class T>
SAMEBITS_LANEWISE outcome<std::uint64_t> attempt(
    const uniform_int_method<T>& method, lane_words<words<std::uint64_t, 1>> random) noexcept {
  if (method.count == 0) return {random.word[0] + method.low, mask<std::uint64_t>{}};
  const auto product = multiply_wide(random.word[0], method.count);
  return {product.high + method.low, is_less(product.low, method.surplus)};
}

}  // namespace sampling
