// Keeps sums within range. Where one has left it, it is taken again of elements that were
// multiplied by a power of two, their zoom. These jobs are tiny or rare, and have one lane only.

template <real T>
SAMEBITS_LANEWISE void apply(const net::mended_mean_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t /*one*/) noexcept {
  if (is_finite(job.means[i])) return;
  const T zoomed = divide(job.sums[i], job.divisor);
  const T mean = divide(zoomed, job.zoom);
  const bool by_rounding = job.is_bounded && is_finite(zoomed) && !is_finite(mean);
  job.means[i] = by_rounding ? from_bits<T>(to_bits(mean) - 1) : canonical(mean);
}

/// The zooms and their thresholds are those of `samebits::norm`.
template <real T>
SAMEBITS_LANEWISE void apply(const net::norm_job<T>& job, std::size_t /*row*/, std::size_t /*i*/,
                             std::size_t /*one*/) noexcept {
  constexpr int eighth = float_format<T>::max_exponent / 8;
  constexpr T tiny = power_of_two<T>(-5 * eighth);
  constexpr T up = power_of_two<T>(6 * eighth);
  constexpr T down = power_of_two<T>(-6 * eighth);
  const T squares = *job.squares;
  net::norm_state<T>& out = *job.out;
  out.zoom = job.zoom == nullptr ? T{1} : *job.zoom;
  out.root = square_root(squares);
  out.norm = canonical(divide(out.root, out.zoom));
  out.factor = capped<T>(divide(job.limit, out.norm), 1);
  out.better_zoom = from_bits<T>(to_bits(squares) == float_format<T>::infinity ? to_bits(down)
                                 : to_bits(squares) < to_bits(tiny)            ? to_bits(up)
                                                                               : to_bits(T{1}));
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::clip_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t /*one*/) noexcept {
  const net::norm_state<T>& found = *job.found;
  const T g = job.gradient[i];
  job.gradient[i] = canonical(
      found.factor_serves() ? multiply(g, found.factor)
                            : multiply(multiply(divide(g, found.root), found.zoom), job.limit));
}
