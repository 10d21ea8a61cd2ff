// The least or greatest element on a host schedule.
#pragma once

#include <cstddef>
#include <iterator>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Terms>
struct extreme_job {
  using value_type = typename Terms::value_type;
  Terms terms;
  std::size_t count;  ///< not 0
  ranking<value_type> order;
};

/// Only the tile that holds the best key is searched for its place.
template <bool Locate, class Terms, class T = typename Terms::value_type>
ranked_element<T> best_in_chunk(const extreme_job<Terms>& job, std::size_t first,
                                std::size_t count) {
  constexpr std::size_t tile = smaller(array_limit<Terms>, 16384 / sizeof(T));
  ranked_element<T> best;
  for (std::size_t from = first; from < first + count; from += tile) {
    const std::size_t n = smaller(tile, first + count - from);
    with_arrays(job.terms, from, n, [&](const T* x) {
      const bits_t<T> key = least_key(x, n, job.order);
      if (key >= best.key && from != first) return;
      best = {key, from};
      if constexpr (Locate && !are_stored<Terms>) best.index += find_key(x, n, job.order, key);
    });
  }
  if constexpr (Locate && are_stored<Terms>) {
    best.index += find_key(job.terms.data + best.index, first + count - best.index, job.order,
                           static_cast<bits_t<T>>(best.key));
  }
  return best;
}

/// Without `Locate`, the index means nothing.
template <bool Locate, class Terms, class T = typename Terms::value_type>
ranked_element<T> find_extreme(const executor& on, const extreme_job<Terms>& job) {
  ranked_element<T> best;
  std::mutex mutex;
  on.for_chunks(job.count,
                on.chunk_size(job.count, are_stored<Terms> ? kernel_grain : callable_grain),
                [&](std::size_t first, std::size_t count) {
                  const ranked_element<T> mine = best_in_chunk<Locate>(job, first, count);
                  std::unique_lock lock{mutex, std::defer_lock};
                  if (count != job.count) lock.lock();
                  best = better_element{}(best, mine);
                });
  return best;
}

/// The index if `Locate`, and otherwise the value.
template <class Result, bool Locate, number T>
SAMEBITS_HOST_DEVICE Result result_of(ranked_element<T> best, ranking<T> order) noexcept {
  if constexpr (Locate) {
    return static_cast<Result>(best.index);
  } else {
    return Result{order.value_of(static_cast<bits_t<T>>(best.key))};
  }
}

template <bool Locate, class Terms, class Out>
void extreme_into(const executor& on, const extreme_job<Terms>& job, const range_view<Out>& out) {
  out[0] = result_of<std::iter_value_t<Out>, Locate>(find_extreme<Locate>(on, job), job.order);
}

}  // namespace samebits::SAMEBITS_DETAIL
