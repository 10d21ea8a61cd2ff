// Keeps sums within range. Where one has left it, it is taken again of elements that were
// multiplied by a power of two, their zoom. These jobs are tiny or rare, and have one lane only.

template <real T>
SAMEBITS_LANEWISE void apply(const net::mended_mean_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t /*one*/) noexcept {
  if (is_finite(job.means[i])) return;
  job.means[i] = canonical(mean_of_zoomed(job.sums[i], job.divisor, job.zoom, job.terms_in_range));
}

/// A logarithm overflows as the logit less its row's greatest; the rest of it is then too small to
/// show.
template <real T>
SAMEBITS_LANEWISE void apply(const net::zoomed_logs_job<T>& job, std::size_t row, std::size_t /*i*/,
                             std::size_t /*one*/) noexcept {
  if (is_finite(job.logs[row]) || is_nan(job.logs[row])) {
    job.out[row] = multiply(job.logs[row], job.zoom);
    return;
  }
  const T* const logits = job.logits + row * job.classes;
  std::size_t peak = 0;
  for (std::size_t i = 1; i < job.classes; ++i) {
    if (rank(logits[i]) > rank(logits[peak])) peak = i;
  }
  job.out[row] =
      subtract(multiply(job.logits[job.places[row]], job.zoom), multiply(logits[peak], job.zoom));
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::norm_job<T>& job, std::size_t /*row*/, std::size_t /*i*/,
                             std::size_t /*one*/) noexcept {
  const T squares = *job.squares;
  net::norm_state<T>& out = *job.out;
  out.zoom = job.zoom == nullptr ? T{1} : *job.zoom;
  out.root = square_root(squares);
  out.norm = canonical(divide(out.root, out.zoom));
  out.factor = capped<T>(is_finite(out.norm) ? divide(job.limit, out.norm)
                                             : multiply(divide(job.limit, out.root), out.zoom),
                         1);
  out.better_zoom = norm_zoom<T>(squares, T{1});
}

/// Where the factor underflows, zoom and limit * zoom are at most 1. So in this order, nothing that
/// has underflowed is magnified in the result.
template <real T>
SAMEBITS_LANEWISE void apply(const net::clip_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t /*one*/) noexcept {
  const net::norm_state<T>& found = *job.found;
  const T g = job.gradient[i];
  job.gradient[i] = canonical(
      found.factor_serves() ? multiply(g, found.factor)
                            : multiply(multiply(divide(g, found.root), job.limit), found.zoom));
}
