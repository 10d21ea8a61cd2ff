// QR on the host. A panel's reflectors take its place, and then go to the panels on its right.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/kernels.hpp>
#include <samebits/detail/ops/factor/panels.hpp>
#include <samebits/detail/ops/factor/small.hpp>
#include <samebits/detail/ops/factor/thin.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class qr_work {
 public:
  qr_work(const executor& on, const qr_job<T>& job)
      : job_(job),
        kernels_(active_factor_kernels<T>()),
        reflectors_(smaller(job.m, job.n)),
        groups_(divide_up(reflectors_, factor_side)),
        panels_(divide_up(job.n, factor_side)),
        q_columns_(job.q.elements.is_given() ? job.inner : 0),
        teams_(on, job.batches, job.m * larger(job.n, q_columns_), reflectors_ + 128,
               divide_up(larger(job.n, q_columns_), factor_side)),
        unit_(job.m <= 4096 ? kernels_.product.lanes : 1),
        v_stride_(whole_lines<T>(job.m + line) | line) {
    const auto levels = static_cast<std::size_t>(floor_log2(divide_up(job.m, run_length))) + 1;
    const std::size_t q_pitch = panel_at<T>(nullptr, 0, q_columns_, unit_).pitch;
    const std::size_t members = teams_.of_panels.size();
    sums_room_ = levels * square;
    q_room_ = whole_lines<T>(job.m * q_pitch + line);
    grams_at_ = whole_lines<T>(job.m * ((job.n + unit_ - 1) & (0 - unit_)) + line);
    diagonal_at_ = grams_at_ + groups_ * square;
    sums_at_ = diagonal_at_ + groups_ * factor_side;
    spare_at_ = sums_at_ + members * sums_room_;
    room_ = spare_at_ + larger(smaller(reflectors_, factor_side) * v_stride_,
                               smaller(members, divide_up(q_columns_, factor_side)) * q_room_);
  }

  void run(const executor& on) const {
    const scratch<T> memory{on, teams_.of_batch.size() * room_};
    teams_.for_matrices(job_.batches, [&](std::size_t worker, std::size_t matrix) {
      find_r(matrix, memory.data() + worker * room_);
      find_q(matrix, memory.data() + worker * room_);
    });
  }

 private:
  static constexpr std::size_t line = cache_line / sizeof(T);
  static constexpr std::size_t square = factor_side * factor_side;

  /// Round r applies group r - 1. Its first task goes on to find the next group.
  [[gnu::noinline]] void find_r(std::size_t matrix, T* memory) const {
    for (std::size_t round = 0; round <= groups_; ++round) {
      teams_.of_panels.share_within(panels_ - round, [&](std::size_t worker, std::size_t task) {
        const factor_panel<T> mine = panel(round + task, memory);
        T* const sums = memory + sums_at_ + worker * sums_room_;
        if (round == 0) {
          read_panel(job_.a, matrix, job_.m, mine);
        } else {
          reflect(round - 1, false, mine, memory, sums);
        }
        if (round == groups_) {
          write_r(mine, job_.m, matrix);
        } else if (task == 0) {
          find_group(mine, matrix, memory, sums);
        }
      });
    }
  }

  [[gnu::noinline]] void find_group(const factor_panel<T>& mine, std::size_t matrix, T* memory,
                                    T* sums) const {
    const std::size_t first = mine.first;
    const std::size_t rows = job_.m - first;
    const std::size_t count = smaller(factor_side, reflectors_ - first);
    T* const v = memory + spare_at_;
    T weights[factor_side];
    kernels_.reflect_panel({rows, count, mine.row(first), mine.pitch, v, v_stride_, weights});
    for (std::size_t j = 0; j < count; ++j)
      memory[diagonal_at_ + first + j] = mine.row(first + j)[j];
    clear_below_diagonal(mine, count);
    write_r(mine, first + count, matrix);
    if (q_columns_ == 0 && first + mine.width == job_.n) return;

    copy_block<T, T>({v, {0, 1, v_stride_}, mine.row(first), {0, mine.pitch, 1}, rows, count});
    T* const gram = memory + grams_at_ + first * factor_side;
    multiply_by_group(mine, count, mine, sums, gram);
    for (std::size_t j = 0; j < count; ++j) gram[j * factor_side + j] = weights[j];
  }

  void write_r(const factor_panel<T>& mine, std::size_t rows, std::size_t matrix) const {
    if (job_.r.elements.is_given()) write_panel(kernels_, mine, rows, job_.inner, job_.r, matrix);
  }

  /// The last panels take longest, so they go first.
  [[gnu::noinline]] void find_q(std::size_t matrix, T* memory) const {
    const std::size_t panels = divide_up(q_columns_, factor_side);
    teams_.of_panels.share_within(panels, [&](std::size_t worker, std::size_t task) {
      const std::size_t number = panels - 1 - task;
      const auto q = panel_at(memory + spare_at_ + worker * q_room_, number, q_columns_, unit_);
      __builtin_memset(q.data, 0, job_.m * q.pitch * sizeof(T));
      for (std::size_t j = q.first; j < q.first + q.width; ++j) {
        q.row(j)[j - q.first] = job_.unit_for(j < reflectors_ ? memory[diagonal_at_ + j] : T{1});
      }
      for (std::size_t group = smaller(number + 1, groups_); group-- > 0;) {
        reflect(group, true, q, memory, memory + sums_at_ + worker * sums_room_);
      }
      write_panel(kernels_, q, job_.m, job_.m, job_.q, matrix);
    });
  }

  /// Applies a group's reflectors to `c`, in their order or backwards.
  [[gnu::noinline]] void reflect(std::size_t group, bool backwards, const factor_panel<T>& c,
                                 T* memory, T* y) const noexcept {
    const factor_panel<T> v = panel(group, memory);
    const std::size_t count = smaller(factor_side, reflectors_ - v.first);
    multiply_by_group(v, count, c, y, y);
    const std::size_t start = backwards ? count - 1 : 0;
    const std::size_t step = backwards ? 0 - std::size_t{1} : 1;
    const T* const gram = memory + grams_at_ + group * square + start * (factor_side + 1);
    T* const top = y + start * factor_side;
    kernels_.eliminate({count, panel_at(y, 0, c.pitch, kernels_.product.lanes).pitch, 0, gram,
                        step * factor_side, step, top, step * factor_side, top, step * factor_side,
                        row_ending::divide});
    kernels_.eliminate({job_.m - v.first, c.pitch, count, v.row(v.first), v.pitch, 1, y,
                        factor_side, c.row(v.first), c.pitch});
  }

  /// out = vᵀ c, from the group's first row down. `sums` holds the tree of runs.
  [[gnu::noinline]] void multiply_by_group(const factor_panel<T>& v, std::size_t count,
                                           const factor_panel<T>& c, T* sums,
                                           T* out) const noexcept {
    for (std::size_t i = v.first; i < job_.m; i += run_length) {
      const bool is_last = job_.m - i <= run_length;
      const tree_step step = step_at((i - v.first) / run_length, 1, is_last);
      kernels_.product.multiply_block(
          {count, c.pitch, smaller(run_length, job_.m - i), v.row(i), 1, v.pitch, c.row(i), c.pitch,
           kernels_.product.panel, nullptr,
           step.joins == 0 ? nullptr : sums + (step.height - 1) * square, step.joins, factor_side,
           square, is_last ? out : sums + (step.height - step.joins) * square, factor_side});
    }
  }

  [[nodiscard]] factor_panel<T> panel(std::size_t number, T* memory) const noexcept {
    return panel_at(memory + number * factor_side * job_.m, number, job_.n, unit_);
  }

  const qr_job<T>& job_;
  factor_kernels<T> kernels_;
  std::size_t reflectors_;
  std::size_t groups_;
  std::size_t panels_;
  std::size_t q_columns_;
  factor_teams teams_;
  std::size_t unit_;  // of pitches: long panels are not padded to whole vectors
  std::size_t v_stride_;
  // A matrix's scratch memory has its panels, each group's vᵀ v, r's diagonal, each worker's sums,
  // and a spare part: for the reflectors being found, and later for each worker's panel of q.
  std::size_t grams_at_;
  std::size_t diagonal_at_;
  std::size_t sums_at_;
  std::size_t spare_at_;
  std::size_t sums_room_;
  std::size_t q_room_;
  std::size_t room_;
};

template <real T>
void factor_qr(const executor& on, const qr_job<T>& job) {
  const small_batch<T> small{on, job.batches, job.m, job.n};
  if (small.is_suitable() && !job.corrects_signs) return small.run(job);
  if (thin_qr<T>::suits(job)) return thin_qr<T>{job}.run(on);
  qr_work<T>{on, job}.run(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
