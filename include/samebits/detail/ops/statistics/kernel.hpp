// The terms of the statistics on the host, in the forms that the reductions read.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The members of some rows' `row_state`, as arrays. A vector may be read past the last row.
template <class T>
struct row_arrays {
  T* shift;
  T* scale;
  T* zoom;
  T* rest;

  [[nodiscard]] SAMEBITS_INLINE row_arrays<const T> from(std::size_t row) const noexcept {
    return {shift + row, scale + row, zoom + row, rest + row};
  }
};

template <real T>
SAMEBITS_INLINE row_arrays<const T> arrays_of(const row_state<T>& row) noexcept {
  return {&row.shift, &row.scale, &row.zoom, &row.rest};
}

/// `lines` runs of `width` neighbouring elements, which are pieces of rows or of columns.
template <real T>
struct term_tile {
  const T* x;
  std::size_t x_pitch;
  T* out;
  std::size_t out_pitch;
  std::size_t lines;
  std::size_t width;
  row_arrays<const T> rows;
  const T* weight;  ///< for each column, or null
  const T* bias;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/statistics/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// For an exponential term, this gives the exponents.
template <row_term Term, bool Across, real T>
void compute_tile(const term_tile<T>& tile) {
  SAMEBITS_DISPATCH(compute_lines<Term, Across>(tile));
}

template <row_term Term, real T>
void column_subtrees(const term_tile<T>& tile) {
  SAMEBITS_DISPATCH(shrink_columns<Term>(tile));
}

/// After a plain pass. Returns whether it gave any row a zoom.
template <row_update Update, real T>
bool update_rows(const T* totals, std::size_t count, const row_constants<T>& constants,
                 const row_arrays<T>& rows) {
  SAMEBITS_DISPATCH(update_each<Update>(totals, count, constants, rows));
}

template <row_term Term>
inline constexpr bool is_plain_square =
    Term == row_term::square || Term == row_term::squared_deviation;

/// The room that `row_subtrees` needs for a row, on any instruction set.
template <real T>
constexpr std::size_t subtree_pitch(std::size_t width) noexcept {
  constexpr std::size_t per_line = cache_line / sizeof(T);
  return divide_up(width, 8 * per_line) * per_line;
}

/// Writes each row's subtrees of some power of two terms, and returns how many a row has.
template <row_term Term, real T>
std::size_t row_subtrees(const term_tile<T>& tile) {
  SAMEBITS_DISPATCH(shrink_rows<Term>(tile));
}

/// `count` is from 1 to `tree_tile<T>`.
template <row_term Term, real T>
T tree_of_squares(const T* x, std::size_t count, const row_state<T>& row) {
  alignas(cache_line) T subtrees[subtree_pitch<T>(tree_tile<T>)];
  return tree_of<plus>(
      row_subtrees<Term, T>({x, 0, subtrees, 0, 1, count, arrays_of(row), nullptr, nullptr}),
      subtrees);
}

/// The kernels of one kind of term. As pointers, they let the reductions be built once for all.
template <real T>
struct term_kernels {
  void (*compute)(const term_tile<T>&) = nullptr;
  void (*finish)(const T*, std::size_t, T*) = nullptr;  ///< what follows `compute`, if anything
  T (*tree)(const T*, std::size_t, const row_state<T>&) = nullptr;  ///< for a tile, if any

  template <row_term Term, bool Across = false>
  static term_kernels of() noexcept {
    term_kernels kernels{compute_tile<Term, Across, T>};
    if constexpr (Term == row_term::exponential) kernels.finish = apply_to_array<exp_function, T>;
    if constexpr (is_plain_square<Term>) kernels.tree = tree_of_squares<Term, T>;
    return kernels;
  }
};

/// The terms of one row, whose elements are `Elements`.
template <class Elements>
struct terms_of_row {
  using value_type = typename Elements::value_type;
  Elements elements;
  row_state<value_type> row;
  term_kernels<value_type> kernels;
};

template <class Elements, class T = typename Elements::value_type>
void copy_terms(const terms_of_row<Elements>& terms, std::size_t first, std::size_t count,
                typename Elements::value_type* out) {
  with_arrays(terms.elements, first, count, [&](const T* x) {
    terms.kernels.compute({x, 0, out, 0, 1, count, arrays_of(terms.row), nullptr, nullptr});
  });
  if (terms.kernels.finish != nullptr) terms.kernels.finish(out, count, out);
}

/// Squares go straight into the tree.
template <real T>
T tree_of_terms(const terms_of_row<stored_terms<T>>& terms, std::size_t first, std::size_t count,
                const plus& op) {
  const auto tree = terms.kernels.tree;
  return fold_tree<T>(op, first, count, tree != nullptr ? tree_tile<T> : stack_tile,
                      [&](std::size_t from, std::size_t n) -> T {
                        if (tree != nullptr) return tree(terms.elements.data + from, n, terms.row);
                        return with_arrays(terms, from, n,
                                           [n](const T* tile) { return tree_of<plus>(n, tile); });
                      });
}

template <real T>
inline constexpr std::size_t fold_grain<terms_of_row<stored_terms<T>>, plus> = kernel_grain;

/// The places of a matrix as lines that run the way its memory does.
template <class T>
struct line_view {
  T* data;
  std::size_t pitch;
  std::size_t step;

  [[nodiscard]] line_view from(std::size_t line, std::size_t i) const noexcept {
    return {data + line * pitch + i * step, pitch, step};
  }
};

template <class T>
line_view<T> lines_of(const matrix_view<T>& view, bool across) noexcept {
  return across ? line_view<T>{view.data(), view.column_stride(), view.row_stride()}
                : line_view<T>{view.data(), view.row_stride(), view.column_stride()};
}

template <real T>
void copy_lines(line_view<const T> from, line_view<T> to, std::size_t lines,
                std::size_t width) noexcept {
  if (from.step == 1 && to.step == 1 && width >= 8) {
    for (std::size_t line = 0; line < lines; ++line) {
      std::memcpy(to.from(line, 0).data, from.from(line, 0).data, width * sizeof(T));
    }
    return;
  }
  if (to.pitch == 1 && lines >= 8) {  // stores gain more from being neighbours than loads do
    from = {from.data, from.step, from.pitch};
    to = {to.data, to.step, to.pitch};
    std::swap(lines, width);
  }
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t i = 0; i < width; ++i) *to.from(line, i).data = *from.from(line, i).data;
  }
}

/// One kind of term for a block of rows with any strides.
template <real T>
struct block_terms {
  template <row_term Term>
  static block_terms of(const row_job<T>& job, const row_arrays<const T>& states) noexcept {
    const bool across = rows_of(job.x).suit_crossing();
    return {
        across ? term_kernels<T>::template of<Term, true>() : term_kernels<T>::template of<Term>(),
        across,
        lines_of(job.x, across),
        states,
        job.weight,
        job.bias};
  }

  /// For columns that are contiguous: a term is now the tree of `column_step` of the kind.
  template <row_term Term>
  static block_terms subtrees_of(const row_job<T>& job,
                                 const row_arrays<const T>& states) noexcept {
    return {{column_subtrees<Term, T>},
            true,
            lines_of(job.x, true),
            states,
            nullptr,
            nullptr,
            job.x.columns()};
  }

  /// Computes `rows` by `columns` terms from (`row`, `column`) on. `to` is the place of the first.
  void compute(std::size_t row, std::size_t column, std::size_t rows, std::size_t columns,
               line_view<T> to) const {
    const std::size_t lines = across ? columns : rows;
    const std::size_t width = across ? rows : columns;
    if (lines == 0 || width == 0) return;
    if (folded_columns != 0) {
      const std::size_t first = column * column_step;
      run_kernel(row, first, smaller(lines * column_step, folded_columns - first), width,
                 x.from(first, row), to);
      return;
    }
    const bool direct = x.step == 1 && to.step == 1;
    if (direct && kernels.finish == nullptr) {
      const line_view<const T> from = across ? x.from(column, row) : x.from(row, column);
      run_kernel(row, column, lines, width, from, to);
      return;
    }
    const std::size_t most_width = smaller(width, direct || lines == 1 ? piece_size : 64);
    const std::size_t most_lines = piece_size / most_width;
    for (std::size_t line = 0; line < lines; line += most_lines) {
      for (std::size_t i = 0; i < width; i += most_width) {
        compute_piece(row + (across ? i : line), column + (across ? line : i),
                      smaller(most_lines, lines - line), smaller(most_width, width - i),
                      to.from(line, i));
      }
    }
  }

  void fill_along(std::size_t row, std::size_t first, std::size_t count, T* out) const {
    compute(row, first, 1, count, {out, 1, 1});
  }

  term_kernels<T> kernels;
  bool across;
  line_view<const T> x;
  row_arrays<const T> states;
  const T* weight;
  const T* bias;
  std::size_t folded_columns = 0;  ///< how many columns there are, if the terms are subtrees

 private:
  static constexpr std::size_t piece_size = 8192 / sizeof(T);

  void run_kernel(std::size_t row, std::size_t column, std::size_t lines, std::size_t width,
                  line_view<const T> from, line_view<T> to) const {
    kernels.compute({from.data, from.pitch, to.data, to.pitch, lines, width, states.from(row),
                     weight == nullptr ? nullptr : weight + column,
                     bias == nullptr ? nullptr : bias + column});
  }

  void compute_piece(std::size_t row, std::size_t column, std::size_t lines, std::size_t width,
                     line_view<T> to) const {
    alignas(cache_line) T piece[piece_size];
    const line_view<T> held{piece, width, 1};
    line_view<const T> from = across ? x.from(column, row) : x.from(row, column);
    if (from.step != 1) {
      copy_lines(from, held, lines, width);
      from = {piece, width, 1};
    }
    run_kernel(row, column, lines, width, from, held);
    if (kernels.finish != nullptr) {
      const bool is_dense = to.step == 1 && (lines == 1 || to.pitch == width);
      kernels.finish(piece, lines * width, is_dense ? to.data : piece);
      if (is_dense) return;
    }
    copy_lines<T>({piece, width, 1}, to, lines, width);
  }
};

/// A whole tile of crossed lines takes one call of the kernel.
template <real T>
void copy_across(const formula_terms<T, block_terms<T>>& terms, const even_lines& /*lines*/,
                 std::size_t line, std::size_t width, std::size_t first, std::size_t count,
                 T* out) {
  terms.formula.compute(line, first, width, count, {out, width, 1});
}

}  // namespace samebits::SAMEBITS_DETAIL
