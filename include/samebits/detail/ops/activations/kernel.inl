namespace decay {

/// `Ways` vectors from `first` on, each of `count` lanes.
template <curve Curve, std::size_t Ways, real T>
SAMEBITS_LANEWISE void activate_vectors(bool is_slope, const T* x, const T* factor, T* out,
                                        std::size_t first, std::size_t count) noexcept {
  vec<T> y[Ways];
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way)
    y[way] = lanewise::get(x + first + way * lanes<T>, count);
  if constexpr (Curve != curve::identity) activate_lanes<Curve, T>(y, is_slope);
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    const std::size_t i = first + way * lanes<T>;
    if (factor != nullptr) y[way] = multiply(y[way], lanewise::get(factor + i, count));
    lanewise::put<T>(out + i, y[way], count);
  }
}

template <curve Curve, real T>
SAMEBITS_LANEWISE void activate_each(bool is_slope, const T* x, const T* factor, std::size_t count,
                                     T* out) noexcept {
  constexpr std::size_t ways = 4;
  std::size_t i = 0;
  if constexpr (has_lanes && Curve != curve::identity) {
    for (; i + ways * lanes<T> <= count; i += ways * lanes<T>) {
      activate_vectors<Curve, ways>(is_slope, x, factor, out, i, lanes<T>);
    }
  }
  for (; i < count; i += lanes<T>) {
    activate_vectors<Curve, 1>(is_slope, x, factor, out, i, smaller(count - i, lanes<T>));
  }
}

template <real T>
SAMEBITS_ENTRY void activate_all(curve shape, bool is_slope, const T* x, const T* factor,
                                 std::size_t count, T* out) noexcept {
  switch (shape) {
    case curve::identity:
      return activate_each<curve::identity>(is_slope, x, factor, count, out);
    case curve::silu:
      return activate_each<curve::silu>(is_slope, x, factor, count, out);
    case curve::gelu:
      return activate_each<curve::gelu>(is_slope, x, factor, count, out);
    case curve::gelu_tanh:
      return activate_each<curve::gelu_tanh>(is_slope, x, factor, count, out);
  }
}

}  // namespace decay
