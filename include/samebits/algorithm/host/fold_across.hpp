// Reduces lines that lie side by side in memory, such as the columns of a row-major matrix.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/backend.hpp>
#include <samebits/algorithm/host/fold_along.hpp>
#include <samebits/algorithm/host/line_terms.hpp>
#include <samebits/algorithm/lines.hpp>
#include <samebits/reduction/estimate.hpp>
#include <samebits/reduction/line_tree.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::detail {

/// The most lines that are crossed at once: a page of memory.
template <class T>
inline constexpr std::size_t panel_width = 4096 / sizeof(T);

/// Gives `columns` the elements from `first` to below `last` of `width` lines from `line` on.
template <class Columns, class Terms>
SAMEBITS_ABI_TAG void feed_columns(Columns& columns, const Terms& terms, const even_lines& lines,
                                   std::size_t line, std::size_t width, std::size_t first,
                                   std::size_t last) {
  using value = typename Terms::value_type;
  if constexpr (are_stored<Terms>) {
    if (lines.spacing == 1) {
      columns.add(terms.data + line + first * lines.stride, lines.stride, last - first);
      return;
    }
  }
  alignas(cache_line) value tile[column_step * panel_width<value>];
  const std::size_t most_rows =
      column_step * larger<std::size_t>(panel_width<value> / 2 / width, 1);
  for (; first < last; first += most_rows) {
    const std::size_t rows = smaller(most_rows, last - first);
    copy_across(terms, lines, line, width, first, rows, tile);
    columns.add(tile, width, rows);
  }
}

/// A task takes a panel of neighbouring lines. Where panels are too few to share out, it takes a
/// piece of their length, a power of two, and the pieces are joined afterwards.
template <class Reduction, class Op, host_schedule S, class Terms, class Out>
void fold_across(const backend<S>& on, const Terms& terms, const even_lines& lines, Out* out) {
  using value = typename Terms::value_type;
  constexpr bool is_exact = std::same_as<Reduction, exact>;
  using summed = std::conditional_t<is_exact, value, float>;
  using column_folds = std::conditional_t<is_exact, column_estimates<summed, panel_width<value>>,
                                          column_trees<Op, value>>;
  const std::size_t work = lines.count * lines.length;
  const std::size_t share = on.chunk_size(work, fold_grain<Terms, Op>);
  const std::size_t narrowest = is_hostile_schedule<S> ? 3 : panel_width<value> / 2;
  const std::size_t panel = smaller(lines.count, larger(share / lines.length, narrowest));
  const std::size_t piece = ceil_power_of_two(share / panel);
  const std::size_t pieces = divide_up(lines.length, piece);
  const std::size_t panels = divide_up(lines.count, panel);

  std::vector<std::conditional_t<is_exact, estimate<summed>, value>> partials(
      pieces == 1 ? 0 : pieces * lines.count);
  on.for_chunks(pieces * panels, 1, [&](std::size_t task, std::size_t /*one*/) {
    const std::size_t first = task / panels * piece;
    const std::size_t length = smaller(piece, lines.length - first);
    const std::size_t start = task % panels * panel;
    const std::size_t end = smaller(start + panel, lines.count);
    for (std::size_t line = start; line < end; line += panel_width<value>) {
      const std::size_t width = smaller(panel_width<value>, end - line);
      column_folds columns{width, length};
      feed_columns(columns, terms, lines, line, width, first, first + length);
      auto* const kept = pieces == 1 ? nullptr : &partials[task / panels * lines.count + line];
      if constexpr (is_exact) {
        for (std::size_t j = 0; j < width; ++j) {
          if (kept != nullptr) {
            kept[j] = columns[j];
          } else {
            store_settled(columns[j], terms, lines, line + j, out);
          }
        }
      } else if (kept != nullptr) {
        store_results(columns.results(), width, kept);
      } else {
        store_results(columns.results(), width, out + line);
      }
    }
  });
  if (pieces == 1) return;

  on.for_chunks(lines.count, panel_width<value>, [&](std::size_t start, std::size_t width) {
    if constexpr (is_exact) {
      for (std::size_t line = start; line < start + width; ++line) {
        estimate<value> sum = partials[line];
        for (std::size_t k = 1; k < pieces; ++k)
          sum = joined(sum, partials[k * lines.count + line]);
        store_settled(sum, terms, lines, line, out);
      }
    } else {
      column_folds columns{width, pieces};
      columns.add(&partials[start], lines.count, pieces);
      store_results(columns.results(), width, out + start);
    }
  });
}

}  // namespace samebits::detail
