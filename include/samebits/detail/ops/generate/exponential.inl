// Exponential values by inversion. A float's tail, one element in 4096, is left open.

namespace sampling {

template <real T>
SAMEBITS_LANEWISE outcome<T> attempt(const exponential_method<T>& method,
                                     lane_words<words<bits_t<T>, 1>> random) noexcept {
  const fractions<T> parts = fractions_of<T>(random.word[0]);
  return {multiply(standard_exponential<T>(parts), broadcast(method.mean)),
          sizeof(T) == 4 ? is_under_power<T, -12>(parts.q) : mask<T>{}};
}

}  // namespace sampling
