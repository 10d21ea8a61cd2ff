// Weighted sums of rows.

namespace resampling {

/// `Vectors` of one row of the result, from at most one run of taps.
template <std::size_t Vectors, real T>
SAMEBITS_INLINE void sum_vectors(const tap<T>* taps, std::size_t count, const T* from,
                                 std::size_t step, T* to) noexcept {
  vec<T> sums[Vectors]{};
  for (std::size_t k = 0; k < count; ++k) {
    const T* const row = from + taps[k].source * step;
    const vec<T> weight = broadcast(taps[k].weight);
    SAMEBITS_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) {
      sums[v] = fused_multiply_add(weight, load<T>(row + v * lanes<T>), sums[v]);
    }
  }
  SAMEBITS_UNROLL
  for (std::size_t v = 0; v < Vectors; ++v) {
    store(to + v * lanes<T>, with_canonical_nans<T>(sums[v]));
  }
}

template <real T>
SAMEBITS_INLINE vec<T> sum_part(const tap<T>* taps, std::size_t count, const T* from,
                                std::size_t step, std::size_t length) noexcept {
  vec<T> sum{};
  for (std::size_t k = 0; k < count; ++k) {
    const T* const row = from + taps[k].source * step;
    sum = fused_multiply_add(broadcast(taps[k].weight),
                             length == 1 ? broadcast(*row) : load_partial(row, length), sum);
  }
  return sum;
}

/// A row of the result, from more than one run.
template <real T>
SAMEBITS_ENTRY void sum_runs(const tap<T>* taps, std::size_t count, const T* from, std::size_t step,
                             T* to, std::size_t length) noexcept {
  const std::size_t runs = (count - 1) / tap_run;
  for (std::size_t j = 0; j < length; j += lanes<T>) {
    const std::size_t part = smaller(lanes<T>, length - j);
    vec<T> levels[most_run_levels];
    for (std::size_t r = 0; r < runs; ++r) {
      push_run(levels, r, sum_part(taps + r * tap_run, tap_run, from + j, step, part));
    }
    const vec<T> last =
        sum_part(taps + runs * tap_run, count - runs * tap_run, from + j, step, part);
    store_partial(to + j, with_canonical_nans<T>(with_last_run(levels, runs, last)), part);
  }
}

template <real T>
SAMEBITS_INLINE void sum_row(const tap<T>* taps, std::size_t count, const T* from, std::size_t step,
                             T* to, std::size_t length) noexcept {
  if (count > tap_run) [[unlikely]] {
    sum_runs(taps, count, from, step, to, length);
  } else if (length >= lanes<T>) {
    std::size_t j = 0;
    if constexpr (has_lanes) {
      for (; j + 4 * lanes<T> <= length; j += 4 * lanes<T>) {
        sum_vectors<4>(taps, count, from + j, step, to + j);
      }
    }
    for (; j < length; j += lanes<T>) {
      const std::size_t start = smaller(j, length - lanes<T>);
      sum_vectors<1>(taps, count, from + start, step, to + start);
    }
  } else if (length == 1) {
    *to = lane<T>(with_canonical_nans<T>(sum_part(taps, count, from, step, 1)), 0);
  } else {
    store_partial(to, with_canonical_nans<T>(sum_part(taps, count, from, step, length)), length);
  }
}

template <real T>
SAMEBITS_ENTRY void sum_rows(const weighted_rows<T>& request) noexcept {
  const weighted_rows<T> job = request;
  const bool is_dense = job.from_step == job.length && job.to_step == job.length;
  for (std::size_t line = 0; line < job.lines; ++line) {
    const T* const from = job.from + line * job.from_line;
    std::size_t to = line * job.to_line;
    const tap<T>* taps = job.taps;
    for (std::size_t e = 0; e < job.entry_count; ++e) {
      const tap_entry entry = job.entries[e];
      const std::size_t together = is_dense ? entry.rows : 1;
      for (std::size_t row = 0; row < entry.rows; row += together, to += together * job.to_step) {
        sum_row(taps, entry.taps, from + (entry.taps == 0 ? 0 : row * job.from_step), job.from_step,
                job.to + to, together * job.length);
      }
      taps += entry.taps;
    }
  }
}

}  // namespace resampling
