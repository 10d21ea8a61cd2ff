// scatter_add of rows on a host schedule. Only the rows' numbers are sorted.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/scatter_add/host.hpp>
#include <samebits/detail/ops/scatter_add/kernel.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/groups/host.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Adds each group's tree to its row of `out`, on this thread. Both have neighbouring columns.
template <class Value, class Out>
void add_row_trees(const matrix_view<const Value>& values, const cell_groups<std::size_t>& some,
                   const matrix_view<Out>& out) {
  using sum = arithmetic_t<Value>;
  constexpr std::size_t per_line = cache_line / sizeof(sum);
  alignas(cache_line) sum memory[32768 / sizeof(sum)];
  std::size_t longest = 0;
  for (std::size_t g = 0; g < some.count; ++g) longest = larger(longest, some.size(g));
  const auto depth = static_cast<std::size_t>(floor_log2(longest / column_step + 1) + 1);
  const std::size_t strips =
      divide_up(out.columns(), std::size(memory) / (depth + 1) / per_line * per_line);
  const std::size_t pitch = divide_up(out.columns(), strips * per_line) * per_line;
  const auto nothing = narrowed<Value>(identity<plus, sum>());
  auto* const padding = reinterpret_cast<Value*>(&memory[depth * pitch]);
  for (std::size_t c = 0; c < pitch; ++c) scalar::store(padding + c, nothing);
  for (std::size_t first = 0; first < out.columns(); first += pitch) {
    add_trees_of_picked(
        picked_rows<Value>{values.data() + first, values.row_stride(),
                           smaller(pitch, out.columns() - first), some.items, pitch, padding},
        some.offsets, some.cells, some.count, out.data() + first, out.row_stride(), &memory[0]);
  }
}

/// The same for integers that are added in another type than their own, which may go in any order.
template <integer Value, integer Out>
  requires(!std::same_as<Value, Out>)
void add_row_trees(const matrix_view<const Value>& values, const cell_groups<std::size_t>& some,
                   const matrix_view<Out>& out) {
  const std::size_t columns = out.columns();
  for (std::size_t g = 0; g < some.count; ++g) {
    Out* const to = &out(some.cells[g], 0);
    for (std::size_t i = 0; i < some.size(g); ++i) {
      const Value* const row = &values(some.items_of(g)[i], 0);
      for (std::size_t c = 0; c < columns; ++c) to[c] = plus::apply(to[c], convert<Out>(row[c]));
    }
  }
}

/// Maps a row's number to its element in one column.
template <class Value>
struct column_reader {
  const Value* column;
  std::size_t stride;

  arithmetic_t<Value> operator()(std::size_t row) const noexcept {
    return widened(column[row * stride]);
  }
};

/// What a task leaves of one column of a shared group.
template <class Policy, class T>
struct partial_sum_of : std::type_identity<T> {};
template <real T>
struct partial_sum_of<exact, T> : std::type_identity<estimate<T>> {};

template <class Policy, class Value, class Out>
class row_adder final : public group_sink<std::size_t> {
 public:
  row_adder(const executor& on, const matrix_view<const Value>& values, const matrix_view<Out>& out)
      : group_sink(row_grain(out.columns())),
        values_(values),
        out_(out),
        room_(room_for(on)),
        parts_(on, room_ == 1 ? 0 : room_ * out.columns()) {}

  void take(const executor& on, const cell_groups<std::size_t>& some) const override {
    if constexpr (builtin_reduction<Policy>) {
      if (has_rows()) {
        const std::size_t chunk = chunk_for(on, some.item_count());
        if (chunk < some.item_count()) {
          add_shared(on, some, chunk);
        } else if constexpr (std::same_as<Policy, exact>) {
          add_estimates(some);
        } else {
          add_row_trees(values_, some, out_);
        }
        return;
      }
    }
    add_by_columns(on, some);
  }

 private:
  using sum = arithmetic_t<Out>;
  static constexpr std::size_t strip = picked_strip;

  using partial = typename partial_sum_of<Policy, sum>::type;

  [[nodiscard]] bool has_rows() const noexcept {
    return builtin_reduction<Policy> && values_.column_stride() == 1 && out_.column_stride() == 1 &&
           out_.columns() > 1;
  }

  [[nodiscard]] std::size_t room_for(const executor& on) const {
    const std::size_t rows = values_.rows();
    if (!has_rows() || on.chunk_size(rows, grain) >= rows) return 1;
    return smaller(divide_up(rows, column_step), smaller(16 * on.concurrency(), most_parts));
  }

  [[nodiscard]] std::size_t chunk_for(const executor& on, std::size_t rows) const {
    return larger(on.chunk_size(rows, grain),
                  larger(ceil_power_of_two(divide_up(rows, room_)), column_step));
  }

  [[nodiscard]] output_cells<Out*> column_of_out(std::size_t column) const noexcept {
    return {&out_(0, column), out_.rows(), out_.row_stride()};
  }

  /// As many groups at once as fit in a tile, or else one.
  void add_by_columns(const executor& on, const cell_groups<std::size_t>& some) const {
    sum items[stack_tile + short_line];
    std::size_t offsets[stack_tile + 1];
    offsets[0] = 0;
    for (std::size_t g = 0, n = 0; g < some.count; g += larger<std::size_t>(n, 1)) {
      for (n = 0; g + n < some.count && offsets[n] + some.size(g + n) <= stack_tile; ++n) {
        offsets[n + 1] = offsets[n] + some.size(g + n);
      }
      for (std::size_t column = 0; column < out_.columns(); ++column) {
        const mapped_terms<sum, const std::size_t*, column_reader<Value>> terms{
            some.items_of(g), {&values_(0, column), values_.row_stride()}};
        if (n == 0) {
          add_group<Policy>(on, terms, some.size(g), some.cells[g], column_of_out(column));
        } else {
          copy_terms(terms, 0, offsets[n], &items[0]);
          add_groups<Policy>(on.alone(), cell_groups<sum>{n, some.cells + g, offsets, items},
                             column_of_out(column));
        }
      }
    }
  }

  /// One group, whose chunks are subtrees.
  void add_shared(const executor& on, const cell_groups<std::size_t>& one, std::size_t chunk) const
    requires std::same_as<Policy, fixed_tree>
  {
    const std::size_t parts = divide_up(one.item_count(), chunk);
    const matrix_view<sum> part_rows{parts_.data(), parts, out_.columns()};
    on.for_chunks(one.item_count(), chunk, [&](std::size_t first, std::size_t count) {
      const std::size_t part = first / chunk;
      const std::size_t offsets[] = {first, first + count};
      for (std::size_t c = 0; c < out_.columns(); ++c) part_rows(part, c) = identity<plus, sum>();
      add_row_trees(values_, {1, &part, offsets, one.items_of(0)}, part_rows);
    });
    std::size_t numbers[most_parts];
    for (std::size_t part = 0; part < parts; ++part) numbers[part] = part;
    const std::size_t offsets[] = {0, parts};
    add_row_trees(read_only(part_rows), {1, one.cells, offsets, numbers}, out_);
  }

  void add_shared(const executor& on, const cell_groups<std::size_t>& one, std::size_t chunk) const
    requires std::same_as<Policy, exact>
  {
    const std::size_t columns = out_.columns();
    on.for_chunks(one.item_count(), chunk, [&](std::size_t first, std::size_t count) {
      estimate<sum>* const mine = &parts_[first / chunk * columns];
      for (std::size_t left = 0; left < columns;) {
        const picked_rows<Value> from = strip_of(one.items_of(0) + first, left);
        estimate_strip(from, count, count, nullptr,
                       [&](std::size_t column, const auto& part) { mine[left + column] = part; });
        left += from.columns;
      }
    });
    for (std::size_t i = columns; i < divide_up(one.item_count(), chunk) * columns; ++i) {
      parts_[i % columns] = joined(parts_[i % columns], parts_[i]);
    }
    for (std::size_t column = 0; column < columns; ++column) finish(one, 0, column, parts_[column]);
  }

  void add_estimates(const cell_groups<std::size_t>& some) const {
    constexpr std::size_t few = 31;
    alignas(cache_line) sum tile[(few + 1) * strip];
    for (std::size_t g = 0; g < some.count; ++g) {
      const std::size_t known = some.offsets[some.count] - some.offsets[g];
      for (std::size_t first = 0, width = 0; first < out_.columns(); first += width) {
        const picked_rows<Value> from = strip_of(some.items_of(g), first);
        Out* const to = &out_(some.cells[g], first);
        width = from.columns;
        if (g + column_step < some.count) {
          scalar::fetch_row(&out_(some.cells[g + column_step], first), width);
        }
        if (some.size(g) <= (has_float_vectors(width) ? 2 : few)) {
          copy_of_picked(from, std::size_t{0}, some.size(g), known, &tile[0]);
          if (add_rows_if_certain(&tile[0], from.pitch, some.size(g), width, to)) continue;
        }
        estimate_strip(from, some.size(g), known, to, [&](std::size_t column, const auto& total) {
          finish(some, g, first + column, total);
        });
      }
    }
  }

  static constexpr bool are_floats = std::same_as<Value, float> && std::same_as<Out, float>;

  static constexpr bool has_float_vectors(std::size_t width) noexcept {
    return are_floats && width >= line_group;
  }

  /// Floats are cut so that only the last few columns are not in whole vectors.
  [[nodiscard]] picked_rows<Value> strip_of(const std::size_t* rows,
                                            std::size_t first) const noexcept {
    std::size_t width = smaller(strip, out_.columns() - first);
    if (has_float_vectors(width)) width -= width % line_group;
    return {values_.data() + first, values_.row_stride(), width, rows, divide_up(width, 16) * 16};
  }

  /// Calls `use(column, estimate)` for each column of `count` rows, unless it adds them to `to`,
  /// which may be null. `known` rows have numbers.
  template <class Use>
  static void estimate_strip(const picked_rows<Value>& from, std::size_t count, std::size_t known,
                             [[maybe_unused]] Out* to, const Use& use) {
    if constexpr (are_floats) {
      if (has_float_vectors(from.columns)) {
        alignas(cache_line) double planes[2 * strip];
        if (estimate_picked_floats(from, count, known, &planes[0], to)) return;
        for (std::size_t column = 0; column < from.columns; ++column) {
          use(column, estimate<float>{{planes[column]}, planes[from.pitch + column]});
        }
        return;
      }
    }
    alignas(cache_line) sum tile[column_step * strip];
    line_estimates<sum, strip> totals{from.columns};
    for (std::size_t i = 0; i < count; i += column_step) {
      const std::size_t n = smaller(column_step, count - i);
      copy_of_picked(from, i, n, known, &tile[0]);
      totals.add(tile, from.pitch, n);
    }
    for (std::size_t column = 0; column < from.columns; ++column) use(column, totals[column]);
  }

  template <class Estimate>
  SAMEBITS_INLINE void finish(const cell_groups<std::size_t>& some, std::size_t g,
                              std::size_t column, const Estimate& total) const {
    if (!add_settled(total, some.cells[g], column_of_out(column))) [[unlikely]] {
      add_again(some, g, column);
    }
  }

  [[gnu::noinline]] void add_again(const cell_groups<std::size_t>& some, std::size_t g,
                                   std::size_t column) const {
    wide_sum<sum> total{};
    for (std::size_t i = 0; i < some.size(g); ++i) {
      total.add(widened(values_(some.items_of(g)[i], column)));
    }
    add_wide(total, some.cells[g], column_of_out(column));
  }

  matrix_view<const Value> values_;
  matrix_view<Out> out_;
  std::size_t room_;        // for so many tasks
  scratch<partial> parts_;  // shared groups come one at a time
};

/// Adds row i of `values` to row index[i] of `out`.
template <class Reduction, class Index, class Value, class Out>
void scatter_add_rows(const executor& on, const Index* index,
                      const matrix_view<const Value>& values, const matrix_view<Out>& out) {
  SAMEBITS_UNLESS_PREBUILT(scatter_add_rows, (Reduction, Index, Value, Out), on, index, values,
                           out) {
    const checked_indices checked{on, index, values.rows(), index_limit{out}};
    if (values.empty()) return;
    if constexpr (std::same_as<Reduction, fast_atomic> && real<Value>) {
      const std::size_t columns = out.columns();
      if (!determinism_enabled() && values.column_stride() == 1 && out.column_stride() == 1 &&
          on.chunk_size(checked.count, row_grain(columns)) >= checked.count) {
        const bool is_far = checked.span * columns * sizeof(Out) > near_bytes;
        in_default_mode([&] {
          add_rows_in_place(columns, index, checked.count, values.data(), values.row_stride(),
                            out.data(), out.row_stride(), is_far);
        });
        return;
      }
    }
    const row_adder<group_policy_t<Reduction, Value>, Value, Out> adder{on, values, out};
    add_all_or_nothing<Reduction, Out>(
        [&](const auto& use) {
          for (std::size_t i = 0; i < checked.count; ++i) {
            for (std::size_t c = 0; c < out.columns(); ++c) use(out(checked[i], c));
          }
        },
        [&] { in_default_mode([&] { group_rows(on, checked, out.rows(), adder); }); });
  }
}
SAMEBITS_PREBUILD(scatter_add_rows,
                  every<ordered_reductions, common_indices, types<float>, types<float>>,
                  every<ordered_reductions, common_indices, types<double>, types<double>>);

template <class Reduction, class Index, class Value, class Out>
void add_scattered(const executor& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, matrix_view<const Value>, matrix_view<Out>>& job) {
  const held_terms index{on, job.index, job.values.rows()};
  scatter_add_rows<Reduction>(
      on, index.data(), job.values.over(reinterpret_cast<const plain_t<Value>*>(job.values.data())),
      job.out.over(reinterpret_cast<plain_t<Out>*>(job.out.data())));
}

}  // namespace samebits::SAMEBITS_DETAIL
