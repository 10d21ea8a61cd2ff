// scatter_add of rows on a host schedule. Only the rows' numbers are sorted.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/backend.hpp>
#include <samebits/algorithm/host/crew.hpp>
#include <samebits/algorithm/host/groups.hpp>
#include <samebits/algorithm/host/indices.hpp>
#include <samebits/algorithm/host/kept_scratch.hpp>
#include <samebits/algorithm/host/scatter_add.hpp>
#include <samebits/algorithm/scatter_job.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/scratch_array.hpp>
#include <samebits/reduction/estimate.hpp>
#include <samebits/reduction/picked_rows.hpp>

namespace samebits::detail {

/// Adds each group's tree to its row of `out`, on this thread. Both have neighbouring columns.
template <class Value, class Out>
SAMEBITS_ABI_TAG void add_row_trees(const matrix_view<const Value>& values,
                                    const cell_groups<std::size_t>& some,
                                    const matrix_view<Out>& out) {
  using sum = arithmetic_t<Value>;
  constexpr std::size_t per_line = cache_line / sizeof(sum);
  const std::size_t pitch = divide_up(out.columns(), per_line) * per_line;
  const auto depth = static_cast<std::size_t>(floor_log2(some.item_count() / column_step + 1) + 1);
  const kept_scratch memory{(depth + 1) * pitch * sizeof(sum)};
  auto* const padding = reinterpret_cast<Value*>(memory.data<sum>() + depth * pitch);
  const auto nothing = narrowed<Value>(identity<plus, sum>());
  for (std::size_t c = 0; c < out.columns(); ++c) padding[c] = nothing;
  add_trees_of_picked(picked_rows<Value>{values.data(), values.row_stride(), values.columns(),
                                         some.items, pitch, padding},
                      some.offsets, some.cells, some.count, out.data(), out.row_stride(),
                      memory.data<sum>());
}

template <class Policy, class Value, class Out>
class SAMEBITS_ABI_TAG row_adder final : public group_sink<std::size_t> {
 public:
  row_adder(const matrix_view<const Value>& values, const matrix_view<Out>& out) noexcept
      : values_(values), out_(out) {}

  void take(const crew& team, const cell_groups<std::size_t>& some) const override {
    if constexpr (builtin_reduction<Policy>) {
      if (values_.column_stride() == 1 && out_.column_stride() == 1 && out_.columns() > 1) {
        const std::size_t chunk = team.chunk_size(some.item_count(), row_grain(out_.columns()));
        if (chunk < some.item_count()) {
          add_shared(team, some, chunk);
        } else if constexpr (std::same_as<Policy, exact>) {
          add_estimates(some);
        } else {
          add_row_trees(values_, some, out_);
        }
        return;
      }
    }
    add_by_columns(team, some);
  }

 private:
  using sum = arithmetic_t<Value>;
  static constexpr std::size_t strip = 128;  // the columns whose estimates are made together

  [[nodiscard]] output_cells<Out*> column_of_out(std::size_t column) const noexcept {
    return {&out_(0, column), out_.rows(), out_.row_stride()};
  }

  void add_by_columns(const crew& team, const cell_groups<std::size_t>& some) const {
    std::vector<std::size_t> offsets(some.count + 1);
    for (std::size_t g = 0; g <= some.count; ++g) offsets[g] = some.offsets[g] - some.offsets[0];
    scratch_array<sum> memory;
    sum* const items = memory.reserve(some.item_count() + short_line);
    const std::size_t* const rows = some.items_of(0);
    for (std::size_t column = 0; column < out_.columns(); ++column) {
      team.for_chunks(some.item_count(), team.chunk_size(some.item_count(), kernel_grain),
                      [&](std::size_t first, std::size_t count) {
                        for (std::size_t i = first; i < first + count; ++i) {
                          items[i] = widened(values_(rows[i], column));
                        }
                      });
      add_groups<Policy>(team, cell_groups<sum>{some.count, some.cells, offsets.data(), items},
                         column_of_out(column));
    }
  }

  /// One group, whose chunks are subtrees.
  void add_shared(const crew& team, const cell_groups<std::size_t>& one, std::size_t chunk) const
    requires std::same_as<Policy, fixed_tree>
  {
    const std::size_t parts = divide_up(one.item_count(), chunk);
    std::vector<sum> subtrees(parts * out_.columns(), identity<plus, sum>());
    const matrix_view<sum> part_rows{subtrees.data(), parts, out_.columns()};
    team.for_chunks(one.item_count(), chunk, [&](std::size_t first, std::size_t count) {
      const std::size_t part = first / chunk;
      const std::size_t offsets[] = {first, first + count};
      add_row_trees(values_, {1, &part, offsets, one.items_of(0)}, part_rows);
    });
    std::vector<std::size_t> numbers(parts);
    for (std::size_t part = 0; part < parts; ++part) numbers[part] = part;
    const std::size_t offsets[] = {0, parts};
    add_row_trees(read_only(part_rows), {1, one.cells, offsets, numbers.data()}, out_);
  }

  void add_shared(const crew& team, const cell_groups<std::size_t>& one, std::size_t chunk) const
    requires std::same_as<Policy, exact>
  {
    const std::size_t columns = out_.columns();
    std::vector<estimate<sum>> parts(divide_up(one.item_count(), chunk) * columns);
    team.for_chunks(one.item_count(), chunk, [&](std::size_t first, std::size_t count) {
      estimate<sum>* const mine = &parts[first / chunk * columns];
      for (std::size_t left = 0; left < columns; left += strip) {
        estimate_strip(strip_of(one.items_of(0) + first, left), count, count,
                       [&](std::size_t column, const auto& part) { mine[left + column] = part; });
      }
    });
    for (std::size_t i = columns; i < parts.size(); ++i) {
      parts[i % columns] = joined(parts[i % columns], parts[i]);
    }
    for (std::size_t column = 0; column < columns; ++column) finish(one, 0, column, parts[column]);
  }

  void add_estimates(const cell_groups<std::size_t>& some) const {
    constexpr std::size_t few = 31;
    alignas(cache_line) sum tile[(few + 1) * strip];
    for (std::size_t g = 0; g < some.count; ++g) {
      const std::size_t known = some.offsets[some.count] - some.offsets[g];
      for (std::size_t first = 0; first < out_.columns(); first += strip) {
        const picked_rows<Value> from = strip_of(some.items_of(g), first);
        if (some.size(g) <= few) {
          if (g + column_step < some.count) {
            scalar::fetch_row(&out_(some.cells[g + column_step], first), from.columns);
          }
          copy_of_picked(from, std::size_t{0}, some.size(g), known, &tile[0]);
          Out* const to = &out_(some.cells[g], first);
          if (add_rows_if_certain(&tile[0], from.pitch, some.size(g), from.columns, to)) continue;
        }
        estimate_strip(from, some.size(g), known, [&](std::size_t column, const auto& total) {
          finish(some, g, first + column, total);
        });
      }
    }
  }

  [[nodiscard]] picked_rows<Value> strip_of(const std::size_t* rows,
                                            std::size_t first) const noexcept {
    const std::size_t width = smaller(strip, out_.columns() - first);
    return {values_.data() + first, values_.row_stride(), width, rows, divide_up(width, 16) * 16};
  }

  /// Calls `use(column, estimate)` for each column of `count` rows. `known` rows have numbers.
  template <class Use>
  static void estimate_strip(const picked_rows<Value>& from, std::size_t count, std::size_t known,
                             const Use& use) {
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
};

template <host_schedule S, class Reduction, class Index, class Value, class Out>
void add_scattered(const backend<S>& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, matrix_view<const Value>, matrix_view<Out>>& job) {
  using number_in = plain_t<Value>;
  using number_out = plain_t<Out>;
  const crew team{on};
  const checked_indices index{team, job.index, job.values.rows(), index_limit{job.out}};
  if (job.values.empty()) return;
  const row_adder<group_policy_t<Reduction, number_in>, number_in, number_out> adder{
      job.values.over(reinterpret_cast<const number_in*>(job.values.data())),
      job.out.over(reinterpret_cast<number_out*>(job.out.data()))};
  in_default_mode(
      [&] { index.group(team, source_positions{}, row_grain(job.out.columns()), adder); });
}

}  // namespace samebits::detail
