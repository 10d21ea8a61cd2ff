// Estimates of exact sums, one in each lane.

/// The real sum differs from that of the parts by at most about `doubt`.
template <real T>
struct estimate {
  f64s parts[estimate_parts<T>];
  f64s doubt;
};

/// It starts from -0, and so stays -0 only if every term is.
template <real T>
SAMEBITS_LANEWISE estimate<T> empty_estimate() noexcept {
  estimate<T> sum{};
  sum.parts[0] = broadcast(identity<plus, double>());
  return sum;
}

/// Knuth's two-sum. After an overflow, the error is NaN or infinite.
template <class Doubles>
SAMEBITS_LANEWISE Doubles add_and_get_error(Doubles& total, Doubles term) noexcept {
  const Doubles before = total;
  total = add(before, term);
  const Doubles taken = subtract(total, before);
  return add(subtract(before, subtract(total, taken)), subtract(term, taken));
}

template <std::size_t Part = 0, real T>
SAMEBITS_LANEWISE void absorb(estimate<T>& sum, f64s term) noexcept {
  if constexpr (Part == estimate_parts<T>) {
    sum.doubt = add(sum.doubt, as<f64s>(as<u64s>(term) & ~float_format<double>::sign));
  } else {
    absorb<Part + 1>(sum, add_and_get_error(sum.parts[Part], term));
  }
}

/// The first `count` lanes from `from`, as doubles.
template <real T>
SAMEBITS_LANEWISE f64s load_for_estimate(const T* from, std::size_t count) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return pinned::round_to<double>(load_partial<T>(from, count, T{}));
#else
  if constexpr (sizeof(T) == 8) {
    return count >= lanes<double> ? load<double>(from) : load_partial<double>(from, count, f64s{});
  } else {
    if (count >= lanes<double>) return load_widened(from);
    alignas(cache_line) float few[lanes<float>];
    store(few, load_partial<float>(from, count, f32s{}));
    return load_widened(few);
  }
#endif
}

/// Adds `rows` rows to the estimates of `width` columns, whose fields lie `pitch` apart.
template <real T>
SAMEBITS_ENTRY void estimate_columns(const T* x, std::size_t stride, std::size_t rows,
                                     std::size_t width, bool is_first, double* planes,
                                     std::size_t pitch) noexcept {
  constexpr std::size_t parts = estimate_parts<T>;
  const std::size_t ahead = bytes_ahead(stride * sizeof(T));
  for (std::size_t first = 0; first < rows; first += column_step, is_first = false) {
    const std::size_t last = smaller(first + column_step, rows);
    for (std::size_t j = 0; j < width; j += lanes<double>) {
      estimate<T> sum = empty_estimate<T>();
      if (!is_first) {
        SAMEBITS_UNROLL
        for (std::size_t p = 0; p < parts; ++p) sum.parts[p] = load<double>(planes + p * pitch + j);
        sum.doubt = load<double>(planes + parts * pitch + j);
      }
      for (std::size_t i = first; i < last; ++i) {
        if constexpr (lanes<T> > 1) prefetch(x + i * stride + j, ahead);
        absorb(sum, load_for_estimate(x + i * stride + j, width - j));
      }
      SAMEBITS_UNROLL
      for (std::size_t p = 0; p < parts; ++p) store(planes + p * pitch + j, sum.parts[p]);
      store(planes + parts * pitch + j, sum.doubt);
    }
  }
}
