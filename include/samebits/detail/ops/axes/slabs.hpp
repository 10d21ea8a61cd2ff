// Cuts a job into slabs of few lines, for work that keeps numbers for each line.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/axes/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each slab has the whole of the innermost kept axes, and a part of the next.
class slab_grid {
 public:
  slab_grid(const axis_layout& job, std::size_t most_lines) noexcept : job_(&job) {
    while (axis_ + 1 < job.kept.rank() && below_ * run() <= most_lines) {
      below_ *= run();
      ++axis_;
    }
    part_ = smaller(most_lines / below_, run());
  }

  [[nodiscard]] std::size_t most_lines() const noexcept { return part_ * below_; }
  [[nodiscard]] std::size_t size() const noexcept {
    return job_->kept.size() / below_ / run() * divide_up(run(), part_);
  }

  /// The slab's numbers are in the order of its lines.
  [[nodiscard, gnu::noinline]] axis_layout operator[](std::size_t k) const {
    const line_walk& kept = job_->kept;
    const std::size_t per_run = divide_up(run(), part_);
    const std::size_t first = k % per_run * part_;
    const line_walk::offsets start = kept.at((k / per_run * run() + first) * below_);
    gathered_axes lines;
    lines.add(smaller(part_, run() - first), kept[axis_].strides);
    for (std::size_t i = axis_; i-- > 0;) lines.add(kept[i].size, kept[i].strides);
    lines.number(in_numbers);
    axis_layout slab{lines.lines(walk_order::indices), job_->reduced, job_->x, job_->out};
    if (slab.reduced.size() != 0) slab.x.data = slab.x.address(start.of[in_x]);
    slab.out.data = slab.out.address(start.of[in_out]);
    return slab;
  }

 private:
  [[nodiscard]] std::size_t run() const noexcept { return job_->kept[axis_].size; }

  const axis_layout* job_;
  std::size_t axis_ = 0;
  std::size_t below_ = 1;
  std::size_t part_;
};

/// For slabs that each take all threads: few of them, whose numbers need less memory than x.
inline slab_grid wide_slabs(const axis_layout& job) noexcept {
  return {job, larger<std::size_t>(
                   job.kept.size() * larger<std::size_t>(job.reduced.size(), 1) / 16, 4096)};
}

/// The job that gives each of a slab's lines its total.
template <number T>
axis_job<T> totals_job(const axis_layout& slab, const axis_terms<T>& terms, T* totals) noexcept {
  axis_job<T> job{slab, terms};
  job.out = axis_array::of(totals);
  job.out_follows_numbers = true;
  return job;
}

}  // namespace samebits::SAMEBITS_DETAIL
