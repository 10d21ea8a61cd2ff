// Reduces lines that lie side by side in memory, such as the columns of a row-major matrix.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/lines/fold_along.hpp>
#include <samebits/detail/prim/lines/line_terms.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Gives `columns` the elements from `first` to below `last` of `width` lines from `line` on.
template <class Columns, class Terms>
void feed_columns(Columns& columns, const Terms& terms, const even_lines& lines, std::size_t line,
                  std::size_t width, std::size_t first, std::size_t last) {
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

/// What is known of a piece of a line.
template <class Reduction, class T>
struct piece_state {
  using type = T;
};
template <real T>
struct piece_state<exact, T> {
  using type = estimate<T>;
};

/// Reduces the elements from `first` to below `last` of the lines from `line` to below `end`. With
/// `partials`, which has a state for every line, they are a piece and go there instead of to `out`.
template <class Reduction, class Op, class Terms, class State, class Out>
[[gnu::noinline]] void fold_panel(const Terms& terms, const even_lines& lines, std::size_t line,
                                  std::size_t end, std::size_t first, std::size_t last,
                                  State* partials, Out* out) {
  using value = typename Terms::value_type;
  const std::size_t widest = widest_panel<value>(last - first);
  for (; line < end; line += widest) {
    const std::size_t width = smaller(widest, end - line);
    if constexpr (std::same_as<Reduction, exact>) {
      line_estimates<value, panel_width<value>> columns{width};
      feed_columns(columns, terms, lines, line, width, first, last);
      for (std::size_t j = 0; j < width; ++j) {
        if (partials != nullptr) {
          partials[line + j] = columns[j];
        } else {
          store_settled(columns[j], terms, lines, line + j, out);
        }
      }
    } else {
      column_trees<Op, value> columns{width, last - first};
      feed_columns(columns, terms, lines, line, width, first, last);
      if (partials != nullptr) {
        store_results(columns.results(), width, partials + line);
      } else {
        store_results(columns.results(), width, out + line);
      }
    }
  }
}

/// Joins the pieces of `width` lines from `first` on. `partials` has a row for each piece.
template <class Reduction, class Op, class Terms, class State, class Out>
[[gnu::noinline]] void join_pieces([[maybe_unused]] const Terms& terms, const even_lines& lines,
                                   std::size_t first, std::size_t width, const State* partials,
                                   std::size_t pieces, Out* out) {
  if constexpr (std::same_as<Reduction, exact>) {
    for (std::size_t line = first; line < first + width; ++line) {
      State sum = partials[line];
      for (std::size_t k = 1; k < pieces; ++k) sum = joined(sum, partials[k * lines.count + line]);
      store_settled(sum, terms, lines, line, out);
    }
  } else {
    column_trees<Op, State> columns{width, pieces};
    columns.add(partials + first, lines.count, pieces);
    store_results(columns.results(), width, out + first);
  }
}

/// A task takes a panel of neighbouring lines. Where panels are too few to share out, it takes a
/// piece of their length, a power of two, and the pieces are joined afterwards.
template <class Reduction, class Op, class Terms, class Out>
void fold_across(const executor& on, const Terms& terms, const even_lines& lines, Out* out) {
  using value = typename Terms::value_type;
  using state = typename piece_state<Reduction, value>::type;
  const std::size_t share = on.chunk_size(lines.count * lines.length, fold_grain<Terms, Op>);
  const std::size_t narrowest = on.is_hostile() ? 3 : panel_width<value> / 2;
  const std::size_t panel = smaller(lines.count, larger(share / lines.length, narrowest));
  const std::size_t piece = ceil_power_of_two(share / panel);
  const std::size_t pieces = divide_up(lines.length, piece);
  const std::size_t panels = divide_up(lines.count, panel);

  const scratch<state> memory{on, pieces == 1 ? 0 : pieces * lines.count};
  state* const partials = memory.data();
  on.for_chunks(pieces * panels, 1, [&](std::size_t task, std::size_t /*one*/) {
    const std::size_t k = task / panels;
    const std::size_t line = task % panels * panel;
    fold_panel<Reduction, Op>(terms, lines, line, smaller(line + panel, lines.count), k * piece,
                              smaller((k + 1) * piece, lines.length), partials + k * lines.count,
                              out);
  });
  if (pieces == 1) return;
  on.for_chunks(lines.count, widest_panel<value>(pieces),
                [&](std::size_t first, std::size_t width) {
                  join_pieces<Reduction, Op>(terms, lines, first, width, partials, pieces, out);
                });
}

}  // namespace samebits::SAMEBITS_DETAIL
