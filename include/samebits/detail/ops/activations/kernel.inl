namespace decay {

template <curve Curve, real T>
SAMEBITS_LANEWISE void activate_each(bool is_slope, const T* x, const T* factor, std::size_t count,
                                     T* out) noexcept {
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const std::size_t some = smaller(count - i, lanes<T>);
    vec<T> y = activated<Curve, T>(lanewise::get(x + i, some), is_slope);
    if (factor != nullptr) y = multiply(y, lanewise::get(factor + i, some));
    lanewise::put<T>(out + i, y, some);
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
