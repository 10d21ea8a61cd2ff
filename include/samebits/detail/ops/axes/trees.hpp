// The trees of a panel's lines on the host, from the kernels for rows and columns.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/axes/panels.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A tile along the lines gives one subtree of each, and those rows go on as columns do.
template <pinned_operator Op, number T>
class panel_trees {  // NOLINT(clang-analyzer-optin.performance.Padding): one for each task
  static constexpr bool has_row_kernel = real<T> && std::same_as<Op, plus>;

  /// `shorten` leaves an eighth of a step at most.
  static constexpr std::size_t node_pitch = axis_tile<T> / 2 + cache_line / sizeof(T);
  static_assert(lines_by_runs * node_pitch >= line_group * short_line);

 public:
  using state = T;
  static constexpr std::size_t shortest_along = has_row_kernel ? 2 : 16;

  static constexpr bool takes_parts = has_row_kernel;

  panel_trees(Op /*how*/, const axis_plan& plan, std::size_t width, std::size_t first,
              std::size_t last) noexcept
      : plan_(plan),
        width_(width),
        last_(last),
        steps_(divide_up(last - first, plan.step)),
        columns_(width, plan.across ? last - first : steps_) {}

  void add(const tile_view<T>& tile, [[maybe_unused]] std::size_t first, std::size_t count) {
    if (plan_.across) {
      columns_.add(tile.data, tile.pitch, count);
      return;
    }
    T* const trees = rows_ + done_ % column_step * width_;
    if (!plan_.by_runs) {
      fold_rows(tile, count, trees);
    } else if constexpr (takes_parts) {
      std::size_t added = 0;
      for (std::size_t j = 0; j < width_; ++j) {
        added = shorten<Op>(tile.data + j * tile.pitch, count, nodes_ + j * node_pitch + held_);
      }
      held_ += added;
      if (((first + count) & (plan_.step - 1)) != 0 && first + count != last_) return;
      fold_rows({nodes_, node_pitch}, std::exchange(held_, 0), trees);
    }
    ++done_;
    if (steps_ > 1 && (done_ % column_step == 0 || done_ == steps_)) {
      columns_.add(rows_, width_, (done_ - 1) % column_step + 1);
    }
  }

  [[nodiscard]] const T* results() const noexcept {
    return plan_.across || steps_ > 1 ? columns_.results() : rows_;
  }

  static T joined(T left, T right) noexcept { return canonical(Op::apply(left, right)); }

  void write(const axis_layout& job, const line_panel& panel) const {
    write_results(job, panel, results());
  }

  static void write_joined(Op /*how*/, const axis_layout& job, const line_panel& panel,
                           const T* totals) {
    write_results(job, panel, totals);
  }

 private:
  /// The upper levels of one row's tree would each wait for the last, so rows share them.
  void fold_rows(const tile_view<T>& tile, std::size_t count, T* trees) {
    std::size_t j = 0;
    if constexpr (has_row_kernel) {
      if (count <= longest_even_row && width_ >= line_group) {
        j = width_ - width_ % line_group;
        trees_of_short_rows<Op>(even_rows<T>{tile.data, tile.pitch, count}, j, trees);
      }
      for (; count <= medium_line && j + line_group <= width_; j += line_group) {
        std::size_t length = 0;
        for (std::size_t k = 0; k < line_group; ++k) {
          length = shorten<Op>(tile.data + (j + k) * tile.pitch, count, nodes_ + k * short_line);
        }
        trees_of_short_rows<Op>(even_rows<T>{nodes_, short_line, length}, line_group, trees + j);
      }
    }
    for (; j < width_; ++j) {
      const T* const row = tile.data + j * tile.pitch;
      trees[j] = canonical(count > long_tile<T>
                               ? tree_of<Op>(count, row)
                               : tree_of_tile<Op>(count, plan_.is_far && plan_.tile == 0, row));
    }
  }

  const axis_plan& plan_;
  std::size_t width_;
  std::size_t last_;
  std::size_t steps_;
  column_trees<Op, T> columns_;
  alignas(cache_line) T rows_[panel_width<T>];
  alignas(cache_line) T nodes_[has_row_kernel ? lines_by_runs * node_pitch : 1];
  std::size_t done_ = 0;
  std::size_t held_ = 0;  ///< how many nodes the parts of a step have given so far
};

}  // namespace samebits::SAMEBITS_DETAIL
