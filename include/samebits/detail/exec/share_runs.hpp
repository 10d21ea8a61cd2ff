// Shares runs of any lengths, such as segments or the groups of a scatter, evenly among tasks.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A run is long if it has more work than this many tasks.
inline constexpr std::size_t long_run = 4;

/// `work_before(r)` ascends from 0, for r up to `count`. Tasks call `short_runs(first, last)`. Each
/// long run waits until those are done, and gets a call `one_long(r)` that may use the whole team.
template <class Work, class Short, class Long>
void share_runs(const executor& on, std::size_t count, const Work& work_before, std::size_t grain,
                const Short& short_runs, const Long& one_long) {
  const std::size_t total = work_before(count);
  const std::size_t chunk = on.chunk_size(total, grain);
  const auto first_from = [&](std::size_t work) {
    if (work == 0 || work >= total) return work == 0 ? 0 : count;
    std::size_t low = 0;
    for (std::size_t high = count; low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (work_before(middle) < work) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  // Only the last run that starts in a chunk can be long.
  const auto ends_long = [&](std::size_t first, std::size_t last) {
    return first < last && work_before(last) - work_before(last - 1) > long_run * chunk;
  };
  on.for_chunks(total, chunk, [&](std::size_t from, std::size_t n) {
    const std::size_t first = first_from(from);
    std::size_t last = first_from(from + n);
    if (ends_long(first, last)) --last;
    if (first < last) short_runs(first, last);
  });
  for (std::size_t from = 0, first = 0; from < total; from += chunk) {
    const std::size_t last = first_from(from + chunk);
    if (ends_long(std::exchange(first, last), last)) one_long(last - 1);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
