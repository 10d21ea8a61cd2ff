// Matrix products on a host schedule.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/plan.hpp>
#include <samebits/detail/ops/matmul/tile.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A planned product, which a team of workers shares. The caller holds all their scratch memory, so
/// it does not matter which threads turn up, and nothing is written if there is not enough.
template <real T>
class product_work {
 public:
  [[gnu::noinline]] product_work(const executor& on, host_product<T>& product, std::size_t team)
      : kernels_(active_product_kernels<T>()),
        p_(oriented(product, kernels_.lanes)),
        plan_(plan_for(team, on.is_hostile())),
        multiplier_(p_, plan_, kernels_),
        tasks_(p_.shape.batches * plan_.row_tiles * plan_.column_tiles * plan_.parts),
        workers_(smaller(team, tasks_)),
        counter_(workers_),
        scratch_(on, workers_ * multiplier_.scratch_size() +
                         (plan_.parts == 1 ? 0 : plan_.parts * outputs())) {
    if (scratch_.size() != 0) keep_scratch(scratch_.size() * sizeof(T));
  }

  [[nodiscard]] std::size_t workers() const noexcept { return workers_; }

  [[gnu::noinline]] void work(std::size_t worker) {
    T* const mine = scratch_.data() + worker * multiplier_.scratch_size();
    for (std::size_t task = worker; task < tasks_; task = counter_.after(task)) {
      std::size_t rest = task;
      const auto take = [&rest](std::size_t count) {
        const std::size_t index = count == 1 ? 0 : rest % count;
        if (count != 1) rest /= count;
        return index;
      };
      const std::size_t part = take(plan_.parts);
      const std::size_t column = take(plan_.column_tiles) * plan_.tile_columns;
      const std::size_t row = take(plan_.row_tiles) * plan_.tile_rows;
      const std::size_t span = plan_.part_runs * run_length;
      const product_tile tile{rest,
                              row,
                              smaller(plan_.tile_rows, p_.shape.m - row),
                              column,
                              smaller(plan_.tile_columns, p_.shape.n - column),
                              part * span,
                              smaller((part + 1) * span, p_.shape.k)};
      if (plan_.parts == 1) {
        multiplier_.to_result(tile, mine);
      } else {
        multiplier_.to_rows(tile, mine,
                            sums_of(part) + (rest * p_.shape.m + row) * p_.shape.n + column,
                            p_.shape.n);
      }
    }
  }

  [[nodiscard]] bool has_parts() const noexcept { return plan_.parts != 1; }

  /// Each part of k is a subtree. A kernel without depth adds them, as one long row.
  [[gnu::noinline]] void join_parts() const {
    for (std::size_t width = 1; width < plan_.parts; width *= 2) {
      for (std::size_t left = 0; left + width < plan_.parts; left += 2 * width) {
        block_product<T> job{};
        job.rows = job.joins = 1;
        job.columns = outputs();
        job.start = sums_of(left + width);
        job.subtree = job.out = sums_of(left);
        kernels_.multiply_block(job);
      }
    }
    const auto [batches, m, n, k] = p_.shape;
    for (std::size_t matrix = 0; matrix < batches; ++matrix) {
      write_tile_to(p_.c, {matrix, 0, m, 0, n, 0, k}, sums_of(0) + matrix * m * n, n);
    }
  }

 private:
  /// With `finely`, even a small product is cut into many tasks.
  [[nodiscard]] product_plan plan_for(std::size_t team, bool finely) const noexcept {
    product_plan plan = plan_for_one_thread(p_, kernels_);
    if (team == 1) return plan;
    // Tiles that pack b need many rows to pay for it, and those that stream it need long ones.
    const std::size_t columns =
        plan.slab < run_length || p_.shape.m <= 2 ? 4 * kernels_.panel : kernels_.panel;
    const std::size_t runs = plan.method == product_method::by_runs ? parallel_runs : 1;
    divide_work(plan, p_.shape, 2 * team, finely ? 5 : packed_rows, finely ? 19 : columns, runs);
    return plan;
  }

  [[nodiscard]] std::size_t outputs() const noexcept {
    return p_.shape.batches * p_.shape.m * p_.shape.n;
  }

  [[nodiscard]] T* sums_of(std::size_t part) const noexcept {
    return scratch_.data() + workers_ * multiplier_.scratch_size() + part * outputs();
  }

  product_kernels<T> kernels_;
  const host_product<T>& p_;
  product_plan plan_;
  tile_multiplier<T> multiplier_;
  std::size_t tasks_;
  std::size_t workers_;
  task_counter counter_;
  scratch<T> scratch_;
};

template <stored_real Stored, class T = arithmetic_t<Stored>>
erased_matrices<T, const std::byte> erased(const strided_matrices<const Stored>& x) noexcept {
  return {reinterpret_cast<const std::byte*>(x.data), x.strides, sizeof(Stored),
          copy_block<Stored, T>, multiply_row<Stored>};
}

template <real T>
void multiply_erased(const executor& on, host_product<T>& product) {
  SAMEBITS_UNLESS_PREBUILT(multiply_erased, (T), on, product) {
    const std::size_t useful =
        on.is_hostile() ? highest<std::size_t> : useful_threads(product.shape);
    product_work<T> shared{on, product, useful <= 1 ? 1 : smaller(useful, on.concurrency())};
    on.for_chunks(shared.workers(), 1,
                  [&](std::size_t worker, std::size_t /*one*/) { shared.work(worker); });
    if (shared.has_parts()) in_default_mode([&] { shared.join_parts(); });
  }
}
SAMEBITS_PREBUILD(multiply_erased, every<reals>);

template <class A, class B, class C>
void multiply_matrices(const executor& on, const matrix_product<A, B, C>& product) {
  using T = arithmetic_t<C>;
  host_product<T> whole{product.shape,
                        erased(product.a),
                        erased(product.b),
                        {reinterpret_cast<std::byte*>(product.c.data), product.c.strides, sizeof(C),
                         copy_block<T, C>, nullptr}};
  multiply_erased(on, whole);
}

}  // namespace samebits::SAMEBITS_DETAIL
