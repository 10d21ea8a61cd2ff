// Sums turned lines without transposing them, for either executor. If a power of two divides their
// innermost axis, its runs of that length are subtrees, and lie side by side as lines of their own.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/prim/elementwise.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Repeats each line's number for its `strands`: the runs of its innermost axis.
template <number T>
struct number_spreader {
  line_walk kept;
  std::size_t strands;
  const T* from;
  T* to;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    to[i] = from[kept.at(i / strands).of[in_numbers]];
  }
};

/// Has `fold` do the job, or two that give the same trees sooner.
template <class Executor, number T>
void fold_in_stages(const Executor& on, const axis_job<T>& job,
                    void (*fold)(const Executor&, const axis_job<T>&)) {
  const std::size_t run = job.reduced[0].size;
  const std::size_t subtree = smaller<std::size_t>(run & (0 - run), 256);
  if (!job.is_turned() || subtree < 16 || job.kept.rank() + job.reduced.rank() > max_rank) {
    fold(on, job);
    return;
  }
  const std::size_t length = job.reduced.size() / subtree;
  const std::size_t strands = job.reduced.size() / run;
  const std::size_t all_strands = job.kept.size() * strands;
  const scratch<T> memory{
      on, job.kept.size() * length + (job.terms.has_numbers() ? 2 * all_strands : 0)};

  gathered_axes lines;
  for (std::size_t i = job.kept.rank(); i-- > 0;) lines.add(job.kept[i].size, job.kept[i].strides);
  gathered_axes parts = lines;
  const auto strides_of = [&](std::size_t i, std::size_t times) -> line_walk::offsets {
    return {{job.reduced[i].strides.of[in_x] * times}};
  };
  for (std::size_t i = job.reduced.rank(); i-- > 1;)
    parts.add(job.reduced[i].size, strides_of(i, 1));
  parts.number(in_numbers);
  parts.add(run / subtree, strides_of(0, subtree));
  parts.number(in_out);
  gathered_axes within;
  within.add(subtree, strides_of(0, 1));
  const axis_array subtrees = axis_array::of(memory.data());
  axis_job<T> first{
      {parts.lines(walk_order::memory), within.elements(walk_order::indices), job.x, subtrees},
      job.terms};
  T* free = memory.data() + job.kept.size() * length;
  axis_terms<T>& terms = first.terms;
  for (const T** numbers : {&terms.zoom, &terms.shift}) {
    if (*numbers == nullptr) continue;
    run_indices(on, 0, all_strands, kernel_grain,
                number_spreader<T>{job.kept, strands, *numbers, free});
    *numbers = free;
    free += all_strands;
  }
  fold(on, first);

  lines.number(in_x, length);
  within = {};
  within.add(length, {{1}});
  fold(on, {{lines.lines(walk_order::indices), within.elements(walk_order::indices), subtrees,
             job.out, job.out_follows_numbers},
            {}});
}

}  // namespace samebits::SAMEBITS_DETAIL
