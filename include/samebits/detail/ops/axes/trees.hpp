// The trees of a panel's lines on the host, from the kernels for rows and columns.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/axes/panels.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A tile along the lines gives one subtree of each, and those rows go on as columns do.
template <pinned_operator Op, number T>
class panel_trees {
  static constexpr bool has_row_kernel = real<T> && std::same_as<Op, plus>;

 public:
  using state = T;
  static constexpr std::size_t shortest_along = has_row_kernel ? 2 : 16;

  panel_trees(Op /*how*/, const axis_plan& plan, std::size_t width, std::size_t first,
              std::size_t last) noexcept
      : steps_(divide_up(last - first, plan.step)),
        columns_(width, plan.across ? last - first : steps_),
        width_(width),
        across_(plan.across) {}

  void add(const tile_view<T>& tile, std::size_t /*first*/, std::size_t count) {
    if (across_) {
      columns_.add(tile.data, tile.pitch, count);
      return;
    }
    T* const trees = rows_ + done_ % column_step * width_;
    std::size_t j = 0;
    if constexpr (has_row_kernel) {
      if (count <= longest_even_row && width_ >= line_group) {
        j = width_ - width_ % line_group;
        trees_of_short_rows<Op>(even_rows<T>{tile.data, tile.pitch, count}, j, trees);
      }
    }
    for (; j < width_; ++j) trees[j] = canonical(tree_of<Op>(count, tile.data + j * tile.pitch));
    ++done_;
    if (steps_ > 1 && (done_ % column_step == 0 || done_ == steps_)) {
      columns_.add(rows_, width_, (done_ - 1) % column_step + 1);
    }
  }

  [[nodiscard]] const T* results() const noexcept {
    return across_ || steps_ > 1 ? columns_.results() : rows_;
  }

  static T joined(T left, T right) noexcept { return canonical(Op::apply(left, right)); }

  static void write(Op /*how*/, const axis_layout& job, const line_panel& panel, const T* totals) {
    write_results(job, panel, totals);
  }

 private:
  std::size_t steps_;
  column_trees<Op, T> columns_;
  alignas(cache_line) T rows_[panel_width<T>];
  std::size_t width_;
  std::size_t done_ = 0;
  bool across_;
};

}  // namespace samebits::SAMEBITS_DETAIL
