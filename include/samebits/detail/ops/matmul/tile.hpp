// One task of a host product: packs the factors, runs the kernels, and keeps the tree of runs.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/plan.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Some outputs of one matrix, and the range of k that is summed for them.
struct product_tile {
  std::size_t matrix;
  std::size_t row;
  std::size_t rows;
  std::size_t column;
  std::size_t columns;
  std::size_t first;
  std::size_t end;
};

/// Writes native rows, `stride` apart, to the tile's place in `c`.
template <real T>
void write_tile_to(const erased_matrices<T, std::byte>& c, const product_tile& tile, const T* sums,
                   std::size_t stride) {
  void* const to = c.at(tile.matrix, tile.row, tile.column);
  const matrix_strides from{0, stride, 1};
  c.copy(c.strides.column == 1 ? block_copy{sums, from, to, c.strides, tile.rows, tile.columns}
                               : block_copy{sums, from.transposed(), to, c.strides.transposed(),
                                            tile.columns, tile.rows});
}

/// Computes tiles of one product, in scratch memory that holds a packed block of each factor and a
/// stack of subtrees.
template <real T>
class tile_multiplier {
 public:
  tile_multiplier(const host_product<T>& product, const product_plan& plan,
                  const product_kernels<T>& kernels) noexcept
      : p_(product), plan_(plan), kernels_(kernels) {
    // Strides get a spare cache line, so that rows do not compete for one set of the cache.
    constexpr std::size_t line = cache_line / sizeof(T);
    const std::size_t depth = smaller(product.shape.k, run_length);
    a_stride_ = round_up_to(smaller(product.shape.k, plan.runs_at_once * run_length), line) + line;
    b_step_ = smaller(kernels.panel, round_up_to(plan.tile_columns, kernels.lanes));
    b_panel_stride_ = round_up_to(smaller(depth, plan.slab) * b_step_, line) + line;
    sums_stride_ = round_up_to(plan.tile_columns, line) | line;
    level_stride_ = plan.tile_rows * sums_stride_;
    if (plan.pack_a) b_offset_ = smaller(plan.tile_rows, packed_rows) * a_stride_;
    sums_offset_ = b_offset_;
    if (plan.pack_b) sums_offset_ += pieces_of(plan.tile_columns, kernels.panel) * b_panel_stride_;
    if (plan.method == product_method::by_runs) {
      sums_offset_ = larger(sums_offset_, 2 * parallel_runs * run_length);
    }
    // An unfinished run waits on top of the stack, as does a result that has yet to be converted.
    const auto levels = static_cast<std::size_t>(floor_log2(plan.part_runs));
    const bool waits = plan.method != product_method::blocks || plan.slab < depth;
    const std::size_t least = product.c.has_native_rows() ? 0 : 1;
    size_ = sums_offset_ + larger(levels + (waits ? 1 : 0), least) * level_stride_;
  }

  /// In elements: a whole number of cache lines.
  [[nodiscard]] std::size_t scratch_size() const noexcept { return size_; }

  /// Writes the tile's sums to c.
  void to_result(const product_tile& tile, T* scratch) const {
    if (p_.c.has_native_rows()) {
      to_rows(tile, scratch, static_cast<T*>(p_.c.at(tile.matrix, tile.row, tile.column)),
              p_.c.strides.row);
    } else {
      to_rows(tile, scratch, scratch + sums_offset_, sums_stride_);
      write_tile_to(p_.c, tile, scratch + sums_offset_, sums_stride_);
    }
  }

  /// Writes the tile's sums to native rows, `stride` apart.
  [[gnu::noinline]] void to_rows(const product_tile& tile, T* scratch, T* out,
                                 std::size_t stride) const {
    const auto level = [&](std::size_t height) {
      return scratch + sums_offset_ + height * level_stride_;
    };
    std::size_t k = tile.first;
    do {
      const bool many =
          plan_.method == product_method::by_runs && tile.end - k >= parallel_runs * run_length;
      const std::size_t runs = many ? parallel_runs : plan_.runs_at_once;
      const std::size_t end = smaller(k + runs * run_length, tile.end);
      const tree_step step = step_at((k - tile.first) / run_length, runs, end == tile.end);
      block_product<T> job{tile.rows,
                           tile.columns,
                           0,
                           nullptr,
                           0,
                           0,
                           nullptr,
                           0,
                           0,
                           nullptr,
                           step.joins == 0 ? nullptr : level(step.height - 1),
                           step.joins,
                           sums_stride_,
                           level_stride_,
                           out,
                           stride};
      if (end != tile.end) {
        job.out = level(step.height - step.joins);
        job.out_stride = sums_stride_;
      }
      if (many || plan_.method == product_method::few_rows) {
        if (many) {
          sum_runs(tile, k, scratch, level(step.height));
        } else {
          sum_row(tile, k, end - k, scratch, level(step.height));
        }
        job.start = level(step.height);
        kernels_.multiply_block(job);
      } else {
        for (; end - k > plan_.slab; k += plan_.slab) {
          block_product<T> unfinished = job;
          unfinished.joins = 0;
          job.start = unfinished.out = level(step.height);
          unfinished.out_stride = sums_stride_;
          sum_slab(tile, k, plan_.slab, scratch, unfinished);
        }
        sum_slab(tile, k, end - k, scratch, job);
      }
      k = end;
    } while (k != tile.end);
  }

 private:
  /// Points `job` at its rows of a, from `row` and `k` on, packing them if the plan says so.
  void take_a(std::size_t matrix, std::size_t row, std::size_t k, T* scratch,
              block_product<T>& job) const {
    const void* const a = p_.a.at(matrix, row, k);
    if (plan_.pack_a) p_.a.copy({a, p_.a.strides, scratch, {0, a_stride_, 1}, job.rows, job.depth});
    job.a = plan_.pack_a ? scratch : static_cast<const T*>(a);
    job.a_row_stride = plan_.pack_a ? a_stride_ : p_.a.strides.row;
    job.a_step = plan_.pack_a ? 1 : p_.a.strides.column;
  }

  /// Runs `job` on `depth` steps from `k` on.
  void sum_slab(const product_tile& tile, std::size_t k, std::size_t depth, T* scratch,
                block_product<T>& job) const {
    const void* const b = p_.b.at(tile.matrix, k, tile.column);
    if (plan_.pack_b) {
      p_.b.copy({b,
                 p_.b.strides,
                 scratch + b_offset_,
                 {0, b_step_, 1},
                 depth,
                 tile.columns,
                 kernels_.panel,
                 b_panel_stride_});
    }
    job.depth = depth;
    job.b = plan_.pack_b ? scratch + b_offset_ : static_cast<const T*>(b);
    job.b_step = plan_.pack_b ? b_step_ : p_.b.strides.row;
    job.b_panel_stride = plan_.pack_b ? b_panel_stride_ : kernels_.panel;
    const std::size_t group = plan_.pack_a ? packed_rows : tile.rows;
    for (std::size_t done = 0;;) {
      job.rows = smaller(group, tile.rows - done);
      take_a(tile.matrix, tile.row + done, k, scratch, job);
      kernels_.multiply_block(job);
      done += job.rows;
      if (done == tile.rows) return;
      if (job.start != nullptr) job.start += group * sums_stride_;
      if (job.subtree != nullptr) job.subtree += group * sums_stride_;
      job.out += group * job.out_stride;
    }
  }

  void sum_row(const product_tile& tile, std::size_t k, std::size_t depth, T* scratch,
               T* sums) const {
    block_product<T> row{};
    row.rows = tile.rows;
    row.depth = depth;
    take_a(tile.matrix, tile.row, k, scratch, row);
    p_.b.multiply_row({tile.rows, row.a, row.a_row_stride, p_.b.at(tile.matrix, k, tile.column),
                       p_.b.strides, tile.columns, depth, sums, sums_stride_});
  }

  /// The tree of `parallel_runs` runs from `k` on, for each output.
  void sum_runs(const product_tile& tile, std::size_t k, T* scratch, T* sums) const {
    T* const packed_b = scratch + parallel_runs * run_length;
    const auto side_by_side = [](const void* from, std::size_t step, T* to) -> block_copy {
      return {from,         {0, step, run_length * step}, to, {0, parallel_runs, 1}, run_length,
              parallel_runs};
    };
    for (std::size_t i = 0; i < tile.rows; ++i) {
      p_.a.copy(side_by_side(p_.a.at(tile.matrix, tile.row + i, k), p_.a.strides.column, scratch));
      for (std::size_t j = 0; j < tile.columns; ++j) {
        p_.b.copy(
            side_by_side(p_.b.at(tile.matrix, k, tile.column + j), p_.b.strides.row, packed_b));
        sums[i * sums_stride_ + j] = kernels_.multiply_runs(scratch, packed_b);
      }
    }
  }

  const host_product<T>& p_;
  const product_plan& plan_;
  const product_kernels<T>& kernels_;
  std::size_t a_stride_;
  std::size_t b_step_;
  std::size_t b_panel_stride_;
  std::size_t sums_stride_;
  std::size_t level_stride_;
  std::size_t b_offset_ = 0;
  std::size_t sums_offset_;
  std::size_t size_;
};

}  // namespace samebits::SAMEBITS_DETAIL
