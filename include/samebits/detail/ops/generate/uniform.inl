// Uniform floating-point values from random words.

/// The words' top bits as a multiple of 2^-precision in [0, 1). Nothing is rounded.
template <real T>
SAMEBITS_LANEWISE vec<T> unit_from(vec<bits_t<T>> random) noexcept {
  constexpr int precision = float_format<T>::precision;
  constexpr T step = power_of_two<T>(-precision);
  return multiply(to_real(random >> (bit_count<T> - precision)), broadcast(step));
}

template <real T>
SAMEBITS_LANEWISE vec<T> stretch(vec<T> unit, const interval<T>& range) noexcept {
  const vec<T> value = add(multiply(unit, broadcast(range.width)), broadcast(range.low));
  return lesser(value, broadcast(range.last));
}

template <real T>
SAMEBITS_ENTRY void fill_uniform(interval<T> range, const std::byte* random, std::size_t count,
                                 T* out) noexcept {
  using word = bits_t<T>;
  const std::size_t whole = count - count % lanes<T>;
  if (magnitude_bits(range.low) == 0 && to_bits(range.width) == float_format<T>::one) {
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      store(out + i, unit_from<T>(load<word>(random + i * sizeof(T))));
    }
  } else {
    for (std::size_t i = 0; i < whole; i += lanes<T>) {
      store(out + i, stretch<T>(unit_from<T>(load<word>(random + i * sizeof(T))), range));
    }
  }
  if (whole != count)
    scalar::fill_uniform(range, random + whole * sizeof(T), count - whole, out + whole);
}
