// Turns attempts into results, a vector at a time.

namespace math {

/// Stores one vector of results. The scalar call gives those that are in doubt.
template <class F, real T>
SAMEBITS_LANEWISE void store_attempt(attempt tried, const T* x, const T* y, T* out) noexcept {
  f64s values = tried.value;
  if (any(tried.doubtful)) [[unlikely]] {
    double settled[lanes<double>]{};
    for (std::size_t i = 0; i < lanes<double>; ++i) {
      if (!is_true(tried.doubtful, i)) continue;
      T result;
      scalar::math::apply_to_pairs<F>(x + i, y + i, 1, &result);
      settled[i] = pinned::round_to<double>(result);
    }
    values = select(tried.doubtful, load<double>(settled), values);
  }
  if constexpr (std::same_as<T, double>) {
    store(out, values);
  } else {
    store_narrowed(out, values);
  }
}

template <class F, real T>
SAMEBITS_ENTRY void apply_to_pairs(const T* x, const T* y, std::size_t count, T* out) noexcept {
  constexpr std::size_t step = lanes<double>;
  const std::size_t whole = count - count % step;
  if constexpr (std::same_as<F, pow_function> && std::same_as<T, float>) {
    // Two short loops overlap more of their turns than one long one.
    constexpr std::size_t tile = 256;
    alignas(cache_line) double logs[tile];
    for (std::size_t first = 0; first < whole; first += tile) {
      const std::size_t last = smaller(first + tile, whole);
      for (std::size_t i = first; i < last; i += step) {
        store(logs + (i - first), estimate_log2(load_widened(x + i)));
      }
      for (std::size_t i = first; i < last; i += step) {
        const f64s log = load<double>(logs + (i - first));
        store_attempt<F>(attempt_power<T>(load_widened(x + i), load_widened(y + i), log), x + i,
                         y + i, out + i);
      }
    }
  } else {
    for (std::size_t i = 0; i < whole; i += step) {
      store_attempt<F>(attempt_at<T>(F{}, load_widened(x + i), load_widened(y + i)), x + i, y + i,
                       out + i);
    }
  }
  scalar::math::apply_to_pairs<F>(x + whole, y + whole, count - whole, out + whole);
}

}  // namespace math
