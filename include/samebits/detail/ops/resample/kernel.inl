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

/// The usual case of linear interpolation. It stops at a NaN, and gives how far it came.
template <real T>
SAMEBITS_INLINE std::size_t sum_two_rows(const tap<T>* taps, const T* from, std::size_t step, T* to,
                                         std::size_t length) noexcept {
  const T* const first = from + taps[0].source * step;
  const T* const second = from + taps[1].source * step;
  const vec<T> first_weight = broadcast(taps[0].weight);
  const vec<T> second_weight = broadcast(taps[1].weight);
  std::size_t j = 0;
  for (; j + 2 * lanes<T> <= length; j += 2 * lanes<T>) {
    vec<T> sums[2];
    SAMEBITS_UNROLL
    for (std::size_t v = 0; v < 2; ++v) {
      const std::size_t at = j + v * lanes<T>;
      sums[v] = fused(load<T>(second + at), second_weight,
                      fused(load<T>(first + at), first_weight, vec<T>{}));
    }
    if (any(is_unordered(sums[0], sums[1]))) [[unlikely]] {
      break;
    }
    store(to + j, sums[0]);
    store(to + j + lanes<T>, sums[1]);
  }
  return j;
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
      if (count == 2) j = sum_two_rows(taps, from, step, to, length);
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

/// Adjacent rows that are shorter than a vector, an entry for each. A whole vector is the fastest
/// store, and later rows overwrite its excess. Stops where that does not hold, and gives that
/// entry.
template <real T>
SAMEBITS_INLINE std::size_t sum_short_rows(const weighted_rows<T>& job, const tap<T>*& taps,
                                           const T* from, T* to) noexcept {
  const mask<T> used = first_lanes<T>(job.length);
  std::size_t e = 0;
  for (; e + lanes<T> < job.entry_count; ++e, to += job.length) {
    const tap_entry entry = job.entries[e];
    if (entry.rows != 1 || entry.taps > tap_run) break;
    vec<T> sum{};
    for (const tap<T>* const end = taps + entry.taps; taps != end; ++taps) {
      sum = fused_multiply_add(broadcast(taps->weight),
                               load_where(used, from + taps->source * job.from_step), sum);
    }
    store(to, with_canonical_nans<T>(sum));
  }
  return e;
}

template <real T>
SAMEBITS_ENTRY void sum_rows(const weighted_rows<T>& request) noexcept {
  const weighted_rows<T> job = request;
  const bool is_dense = job.from_step == job.length && job.to_step == job.length;
  for (std::size_t line = 0; line < job.lines; ++line) {
    const T* const from = job.from + line * job.from_line;
    std::size_t to = line * job.to_line;
    const tap<T>* taps = job.taps;
    std::size_t e = 0;
    if (has_lanes && job.length > 1 && job.length < lanes<T> && job.to_step == job.length) {
      e = sum_short_rows(job, taps, from, job.to + to);
      to += e * job.length;
    }
    for (; e < job.entry_count; ++e) {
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
