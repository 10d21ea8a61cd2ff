// Cholesky and triangular solves on the host. Both find a block of rows at a time, from all the
// rows before it.
#pragma once

#include <cstddef>
#include <initializer_list>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/kernels.hpp>
#include <samebits/detail/ops/factor/panels.hpp>
#include <samebits/detail/ops/factor/small.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many earlier rows a kernel takes at once, so that both factors stay in the first cache.
template <real T>
inline constexpr std::size_t elimination_depth = (sizeof(T) == 4 ? 3 : 2) * factor_side;

/// One matrix, in panels that end at the diagonal.
template <real T>
class cholesky_matrix {
 public:
  cholesky_matrix(const factor_kernels<T>& kernels, std::size_t n, T* memory) noexcept
      : kernels_(kernels), n_(n), panels_(divide_up(n, factor_side)), memory_(memory) {}

  static std::size_t room_for(std::size_t n) noexcept {
    return start_of(divide_up(n, factor_side));
  }

  /// Returns the first bad pivot, counted from 1, or 0.
  [[nodiscard, gnu::noinline]] std::size_t factor(const factor_team& team, const input_stack& a,
                                                  std::size_t matrix) const {
    // Round r finishes block row r - 1. Its first task goes on to the next block of the diagonal.
    for (std::size_t round = 0; round < panels_; ++round) {
      team.share_within(panels_ - round, [&](std::size_t /*worker*/, std::size_t task) {
        const factor_panel<T> mine = panel(round + task);
        if (round == 0) {
          read_panel(a, matrix, mine.first + mine.width, mine);
        } else {
          finish_block(panel(round - 1), mine);
        }
        if (task == 0) finish_block(mine, mine);
      });
    }
    for (std::size_t i = 0; i < n_; ++i) {
      if (is_bad_pivot(panel(i / factor_side).row(i)[i % factor_side])) return i + 1;
    }
    return 0;
  }

  [[gnu::noinline]] void write(const factor_team& team, bool has_failed, const output_stack& u,
                               std::size_t matrix) const {
    team.share_within(panels_, [&](std::size_t /*worker*/, std::size_t number) {
      const factor_panel<T> mine = panel(number);
      const std::size_t rows = mine.first + mine.width;
      if (has_failed) __builtin_memset(mine.data, 0xff, rows * mine.pitch * sizeof(T));  // NaN
      clear_below_diagonal(mine, mine.width);
      write_panel(kernels_, mine, rows, n_, u, matrix);
    });
  }

 private:
  static std::size_t start_of(std::size_t number) noexcept {
    return number * (number + 1) / 2 * factor_side * factor_side;
  }

  [[nodiscard]] factor_panel<T> panel(std::size_t number) const noexcept {
    return panel_at(memory_ + start_of(number), number, n_, kernels_.product.lanes);
  }

  /// The rows of `mine` that have the numbers of `left`'s columns.
  [[gnu::noinline]] void finish_block(const factor_panel<T>& left,
                                      const factor_panel<T>& mine) const noexcept {
    const bool is_diagonal = left.first == mine.first;
    const row_ending ending = is_diagonal ? row_ending::root : row_ending::divide;
    for (std::size_t k = 0;; k += elimination_depth<T>) {
      const bool is_last = left.first - k < elimination_depth<T>;
      kernels_.eliminate({left.width, mine.pitch, is_last ? left.first - k : elimination_depth<T>,
                          left.row(k), 1, left.pitch, mine.row(k), mine.pitch, mine.row(left.first),
                          mine.pitch, is_last ? ending : row_ending::unfinished, is_diagonal});
      if (is_last) return;
    }
  }

  const factor_kernels<T>& kernels_;
  std::size_t n_;
  std::size_t panels_;
  T* memory_;
};

template <real T>
pivot_fault factor_cholesky(const executor& on, const cholesky_job<T>& job) {
  const std::size_t n = job.n;
  if (const small_batch<T> small{on, job.batches, n, n}; small.is_suitable()) return small.run(job);
  const factor_kernels<T> kernels = active_factor_kernels<T>();
  const std::size_t panels = divide_up(n, factor_side);
  const factor_teams teams{on, job.batches, n * n, n / 6, panels};
  const std::size_t workers = teams.of_batch.size();
  const std::size_t room = cholesky_matrix<T>::room_for(n);
  const bool reports = job.status.elements.is_given();
  const bool waits = job.holds_factors();
  const scratch<T> memory{on, workers * room + (waits ? job.batches * n * n : 0)};
  T* const held = memory.data() + workers * room;
  const bool turned = job.u.row < job.u.column;
  const output_stack packed = packed_stack<void>(held, job.batches, n, n);
  const output_stack u = !waits ? job.u : turned ? packed.transposed() : packed;

  first_pivot_fault faults;
  for (const bool writes : {false, true}) {
    if (!writes && (reports || waits || job.batches == 1)) continue;
    teams.for_matrices(job.batches, [&](std::size_t worker, std::size_t matrix) {
      const cholesky_matrix<T> work{kernels, n, memory.data() + worker * room};
      const std::size_t pivot = work.factor(teams.of_panels, job.a, matrix);
      if (reports) job.report(matrix, pivot);
      if (!reports && pivot != 0) {
        faults.note(matrix, pivot, n);
      } else if (writes) {
        work.write(teams.of_panels, pivot != 0, u, matrix);
      }
    });
    if (faults.first(n).pivot != 0) return faults.first(n);
  }
  if (waits) {
    const output_stack to = turned ? job.u.transposed() : job.u;
    teams.of_batch.share(job.batches, [&](std::size_t /*worker*/, std::size_t matrix) {
      copy_block<T, T>({held + matrix * n * n,
                        {0, n, 1},
                        address_of(to.elements, to.start(matrix)),
                        {0, to.row, to.column},
                        n,
                        n});
    });
  }
  return {};
}

/// A task solves for some panels of one matrix. An upper triangle is walked backwards.
template <real T>
class triangular_solver {
 public:
  triangular_solver(const executor& on, const solve_job<T>& job)
      : job_(job),
        kernels_(active_factor_kernels<T>()),
        panels_(divide_up(job.columns, factor_side)),
        team_(on, factor_threads(on, job.batches * job.n * larger<std::size_t>(job.columns, 8),
                                 job.n / 2)) {
    // Up to 8 panels share a block of a, and the tasks come out even among the threads.
    const std::size_t rounds = divide_up(job.batches * divide_up(panels_, 8), team_.size());
    span_ = divide_up(panels_, divide_up(rounds * team_.size(), job.batches));
    const std::size_t pitch = panel_at<T>(nullptr, 0, job.columns, kernels_.product.lanes).pitch;
    panel_room_ = whole_lines<T>(job.n * pitch) | cache_line / sizeof(T);
  }

  void run(const executor& on) const {
    const std::size_t parts = divide_up(panels_, span_);
    const std::size_t room = side * block_pitch + span_ * panel_room_;
    const scratch<T> memory{on, smaller(team_.size(), job_.batches * parts) * room};
    team_.share(job_.batches * parts, [&](std::size_t worker, std::size_t task) {
      const std::size_t first = parts == 1 ? 0 : task % parts * span_;
      solve(parts == 1 ? task : task / parts, first, smaller(first + span_, panels_),
            memory.data() + worker * room);
    });
  }

 private:
  static constexpr std::size_t side = 96;  // of a block of a
  static constexpr std::size_t block_pitch = side + cache_line / sizeof(T);

  void solve(std::size_t matrix, std::size_t first, std::size_t end, T* block) const {
    const auto panel = [&](std::size_t number) {
      return panel_at(block + side * block_pitch + (number - first) * panel_room_, number,
                      job_.columns, kernels_.product.lanes);
    };
    const row_ending ending = job_.unit_diagonal ? row_ending::unit : row_ending::divide;
    const input_stack& a = job_.a;
    const bool is_column =
        job_.columns == 1 && a.elements.kind == element_kind_of<T> && (a.row == 1 || a.column == 1);
    for (std::size_t i = 0; i < job_.n; i += side) {
      // Rows come and go a block at a time, while they are in the cache.
      const std::size_t rows = smaller(side, job_.n - i);
      const std::size_t top = job_.upper ? in_order(i + rows - 1) : i;
      const input_stack b = job_.b.from(top, 0);
      for (std::size_t p = first; p < end; ++p) read_panel(b, matrix, rows, panel(p).from(top));
      if (is_column && i != 0) {
        const factor_panel<T> x = panel(0);
        kernels_.eliminate_column(
            {rows, x.pitch, i,
             static_cast<const T*>(a.elements.data) + a.place(matrix, top, in_order(0)), a.row,
             forwards(a.column), x.row(in_order(0)), forwards(x.pitch), x.row(top), x.pitch});
      }
      for (std::size_t k = is_column ? i : 0; k <= i; k += side) {
        elimination<T> step = with_block(matrix, i, k, block);
        if (k == i) step.ending = ending;
        for (std::size_t p = first; p < end; ++p) {
          const factor_panel<T> x = panel(p);
          step.columns = x.pitch;
          step.b = x.row(in_order(k));
          step.c = x.row(in_order(i));
          step.b_step = step.c_step = forwards(x.pitch);
          kernels_.eliminate(step);
        }
      }
      const output_stack x = job_.x.from(top, 0);
      for (std::size_t p = first; p < end; ++p) {
        write_panel(kernels_, panel(p).from(top), rows, rows, x, matrix);
      }
    }
  }

  /// A step with its part of a, which is copied to `block` unless it can be read where it is.
  elimination<T> with_block(std::size_t matrix, std::size_t i, std::size_t k, T* block) const {
    const input_stack& a = job_.a;
    elimination<T> step{};
    step.rows = smaller(side, job_.n - i);
    step.depth = k == i ? 0 : side;
    if (a.elements.kind == element_kind_of<T> && (a.column == 1 || job_.n <= 2 * factor_side)) {
      step.a = static_cast<const T*>(a.elements.data) + a.place(matrix, in_order(i), in_order(k));
      step.a_row = forwards(a.row);
      step.a_step = forwards(a.column);
      return step;
    }
    const std::size_t columns = k == i ? step.rows : side;
    const std::size_t top = job_.upper ? in_order(i + step.rows - 1) : i;
    const std::size_t left = job_.upper ? in_order(k + columns - 1) : k;
    read_block<T>(a.elements.kind, {address_of(a.elements, a.place(matrix, top, left)),
                                    {0, a.row, a.column},
                                    block,
                                    {0, block_pitch, 1},
                                    step.rows,
                                    columns});
    step.a = block + (in_order(i) - top) * block_pitch + (in_order(k) - left);
    step.a_row = forwards(block_pitch);
    step.a_step = forwards(1);
    return step;
  }

  /// The row or column that comes at that turn.
  [[nodiscard]] std::size_t in_order(std::size_t turn) const noexcept {
    return job_.upper ? job_.n - 1 - turn : turn;
  }

  [[nodiscard]] std::size_t forwards(std::size_t stride) const noexcept {
    return job_.upper ? 0 - stride : stride;
  }

  const solve_job<T>& job_;
  factor_kernels<T> kernels_;
  std::size_t panels_;
  factor_team team_;
  std::size_t span_;
  std::size_t panel_room_;
};

template <real T>
void solve_triangles(const executor& on, const solve_job<T>& job) {
  const small_batch<T> small{on, job.batches, job.n, job.columns};
  if (small.is_suitable() && job.n * job.columns <= 3 * small_side) return small.run(job);
  triangular_solver<T>{on, job}.run(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
