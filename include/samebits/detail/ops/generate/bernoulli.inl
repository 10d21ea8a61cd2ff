// The first 16 bits of a fraction nearly always decide whether it is below p.

namespace sampling {

template <class T>
SAMEBITS_LANEWISE outcome<std::uint16_t> attempt(
    const bernoulli_method<T>& method, lane_words<words<std::uint16_t, 1>> random) noexcept {
  using word = std::uint16_t;
  return {select(is_less(random.word[0], method.head), broadcast(word{1}), vec<word>{}),
          is_equal(random.word[0], method.head)};
}

}  // namespace sampling
