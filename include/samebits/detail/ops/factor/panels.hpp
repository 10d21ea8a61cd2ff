// On the host a matrix is worked on in panels: row-major pieces of up to `factor_side` columns.
// This moves them to and from tensors, and shares them among threads.
#pragma once

#include <atomic>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/kernels.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/prim/stored_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct factor_panel {
  T* data;
  std::size_t first;  ///< its first column in the matrix
  std::size_t width;
  std::size_t pitch;

  [[nodiscard]] T* row(std::size_t i) const noexcept { return data + i * pitch; }
  [[nodiscard]] factor_panel from(std::size_t i) const noexcept {
    return {row(i), first, width, pitch};
  }
};

/// Panel `number` of a matrix with so many columns. Its pitch is a multiple of `unit`, a power
/// of 2.
template <real T>
factor_panel<T> panel_at(T* data, std::size_t number, std::size_t columns,
                         std::size_t unit) noexcept {
  const std::size_t width = smaller(factor_side, columns - number * factor_side);
  return {data, number * factor_side, width, (width + unit - 1) & (0 - unit)};
}

/// Scratch memory is dealt out in whole cache lines.
template <real T>
constexpr std::size_t whole_lines(std::size_t count) noexcept {
  return divide_up(count, cache_line / sizeof(T)) * (cache_line / sizeof(T));
}

template <real T>
[[gnu::noinline]] void read_panel(const input_stack& from, std::size_t matrix, std::size_t rows,
                                  const factor_panel<T>& to) {
  if (to.pitch != to.width) __builtin_memset(to.data, 0, rows * to.pitch * sizeof(T));
  read_block<T>(from.elements.kind, {address_of(from.elements, from.place(matrix, 0, to.first)),
                                     {0, from.row, from.column},
                                     to.data,
                                     {0, to.pitch, 1},
                                     rows,
                                     to.width});
}

/// Writes `rows` rows, and zeros from there to `all_rows`.
template <real T>
[[gnu::noinline]] void write_panel(const factor_kernels<T>& kernels, const factor_panel<T>& from,
                                   std::size_t rows, std::size_t all_rows, const output_stack& to,
                                   std::size_t matrix) {
  kernels.make_canonical(from.data, rows * from.pitch);
  const std::size_t corner = to.place(matrix, 0, from.first);
  const matrix_strides target{0, to.row, to.column};
  transfer_block(to.elements, corner, target, from.data, {0, from.pitch, 1}, rows, from.width);
  // Zeros go in lines along the axis that is contiguous, or else one by one.
  const std::size_t down = to.row == 1 && to.column != 1 ? all_rows - rows : 1;
  const std::size_t across = to.column == 1 ? from.width : 1;
  for (std::size_t i = rows; i < all_rows; i += down) {
    for (std::size_t j = 0; j < from.width; j += across) {
      __builtin_memset(address_of(to.elements, corner + target.offset(0, i, j)), 0,
                       down * across * real_bytes(to.elements.kind));
    }
  }
}

/// Zeros below the diagonal of the block of `rows` rows that starts on the matrix's diagonal.
template <real T>
void clear_below_diagonal(const factor_panel<T>& panel, std::size_t rows) noexcept {
  for (std::size_t i = 1; i < rows; ++i) {
    __builtin_memset(panel.row(panel.first + i), 0, i * sizeof(T));
  }
}

/// The first of the failures that threads find among matrices of side n.
class first_pivot_fault {
 public:
  void note(std::size_t matrix, std::size_t pivot, std::size_t n) noexcept {
    const std::size_t row = matrix * n + pivot - 1;
    std::size_t seen = row_.load(std::memory_order_relaxed);
    while (row < seen && !row_.compare_exchange_weak(seen, row, std::memory_order_relaxed)) {
    }
  }

  [[nodiscard]] pivot_fault first(std::size_t n) const noexcept {
    const std::size_t row = row_.load(std::memory_order_relaxed);
    return row == highest<std::size_t> ? pivot_fault{} : pivot_fault{row / n, row % n + 1};
  }

 private:
  std::atomic<std::size_t> row_{highest<std::size_t>};  // numbered through all matrices
};

/// Workers who take tasks in groups, as there may be many small ones.
class factor_team {
 public:
  factor_team(const executor& on, std::size_t size) noexcept : on_(&on), size_(size) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Calls `body(worker, task)`, in the default floating-point mode.
  template <class Body>
  void share(std::size_t tasks, const Body& body) const {
    run(tasks, &body, [](const void* some, std::size_t worker, std::size_t task) {
      (*static_cast<const Body*>(some))(worker, task);
    });
  }

  /// The same for a team within a task of another, where a lone worker needs no change of mode.
  template <class Body>
  void share_within(std::size_t tasks, const Body& body) const {
    if (size_ != 1) return share(tasks, body);
    for (std::size_t task = 0; task < tasks; ++task) body(0, task);
  }

 private:
  [[gnu::noinline]] void run(std::size_t tasks, const void* body,
                             void (*invoke)(const void*, std::size_t, std::size_t)) const {
    const std::size_t workers = smaller(size_, tasks);
    if (workers == 0) return;
    const std::size_t grain = divide_up(tasks, 32 * workers);
    share_tasks(*on_, workers, divide_up(tasks, grain), [&](std::size_t worker, std::size_t group) {
      for (std::size_t task = group * grain; task < smaller((group + 1) * grain, tasks); ++task) {
        invoke(body, worker, task);
      }
    });
  }

  const executor* on_;
  std::size_t size_;
};

/// How many threads are worth waking for `cells` that each take about `depth` multiply-adds.
inline std::size_t factor_threads(const executor& on, std::size_t cells, std::size_t depth) {
  if (on.is_hostile()) return on.concurrency();
  const std::size_t useful = cells / divide_up(std::size_t{1} << 20, depth + 64);
  return useful <= 1 ? 1 : smaller(useful, on.concurrency());
}

/// Either threads take whole matrices, or all share the panels of each.
struct factor_teams {
  factor_teams(const executor& on, std::size_t batches, std::size_t cells, std::size_t depth,
               std::size_t panels)
      : of_batch{on, 1}, of_panels{on, 1} {
    const std::size_t all = factor_threads(on, batches * cells, depth);
    const std::size_t one = smaller(factor_threads(on, cells / 2, depth), divide_up(panels, 2));
    if (one <= smaller(batches, all) || batches >= 4 * all) {
      of_batch = {on, smaller(batches, all)};
    } else {
      of_panels = {on, one};
    }
  }

  /// Calls `body(worker, matrix)`. Its arithmetic belongs in tasks of `of_panels`.
  template <class Body>
  void for_matrices(std::size_t batches, const Body& body) const {
    if (of_panels.size() == 1) return of_batch.share(batches, body);
    for (std::size_t matrix = 0; matrix < batches; ++matrix) body(0, matrix);
  }

  factor_team of_batch;
  factor_team of_panels;
};

}  // namespace samebits::SAMEBITS_DETAIL
