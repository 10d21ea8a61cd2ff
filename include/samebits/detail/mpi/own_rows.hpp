// Fills a rank's own rows of a `sum_table`, on a host schedule. `rows` is a column of the table,
// and `stride` its width. The floating-point mode is the default one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/mpi/staging.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/ops/sums/host.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The processor cannot foresee the order of the pieces. So as `size` more elements are `done`,
/// this asks for as many of the next batch, in ascending order.
template <class... T>
SAMEBITS_INLINE void fetch_next_batch(std::size_t& done, std::size_t size,
                                      const T*... batch) noexcept {
  constexpr std::size_t line = cache_line / (sizeof(T) | ...);
  for (std::size_t k = 0; k < size; k += line) {
    (prefetch(batch + done + k, stack_tile * sizeof(T)), ...);
  }
  done += size;
}

/// The pieces of one batch, whose terms are `x`, or its products with `y`.
template <number T, class... Factor>
void fold_batch_of_pieces(const piece_plan& plan, std::size_t number, T* rows, std::size_t stride,
                          bool is_far, const T* x, const Factor*... y) {
  const piece_plan::batch& batch = plan.batches[number];
  const auto of_kind = [&](std::size_t kind) {
    return std::span{plan.pieces.data() + batch.pieces[kind],
                     plan.pieces.data() + batch.pieces[kind + 1]};
  };
  rows += batch.row * stride;
  const auto term = [=](std::size_t i) {
    if constexpr (sizeof...(y) == 0) {
      return x[i];
    } else {
      return multiplies::apply(x[i], y[i]...);
    }
  };
  std::size_t done = 0;
  const auto fold_kind = [&]<std::size_t Kind>(std::index_sequence<Kind> /*kind*/) {
    for (const piece_plan::piece piece : of_kind(Kind)) {
      if (is_far) fetch_next_batch(done, std::size_t{1} << Kind, x, y...);
      rows[piece.row * stride] =
          fold_unrolled<T, std::size_t{1} << Kind>(plus{}, piece.start, term);
    }
  };
  [&]<std::size_t... Kind>(std::index_sequence<Kind...> /*kinds*/) {
    (fold_kind(std::index_sequence<Kind>{}), ...);
  }(std::make_index_sequence<piece_plan::kinds - 1>{});
  const std::size_t* const offsets = plan.offsets.data() + batch.row;
  for (const piece_plan::piece piece : of_kind(piece_plan::kinds - 1)) {
    const std::size_t size = offsets[piece.row + 1] - offsets[piece.row];
    if (is_far) fetch_next_batch(done, size, x, y...);
    rows[piece.row * stride] = tree_of<plus>(size, x + piece.start, y + piece.start...);
  }
}

/// Calls `of_short(number, first, count)` for each batch that fits a tile, and
/// `of_long(on, row, first, count)` for each piece that does not.
template <class Short, class Long>
void for_each_batch(const executor& on, const piece_plan& plan, std::size_t grain,
                    const Short& of_short, const Long& of_long) {
  const auto take = [&](const executor& part, std::size_t number) {
    const std::size_t first = plan.start_of(number);
    const std::size_t count = plan.start_of(number + 1) - first;
    if (count <= stack_tile) {
      of_short(number, first, count);
    } else {
      of_long(part, plan.batches[number].row, first, count);
    }
  };
  if (plan.offsets.back() != 0 && plan.offsets.back() <= stack_tile) {  // a call may be this small
    const in_loop marker;
    return of_short(0, 0, plan.offsets.back());
  }
  share_runs(
      on, plan.batches.size() - 1, [&](std::size_t number) { return plan.start_of(number); }, grain,
      [&](std::size_t first, std::size_t last) {
        for (; first < last; ++first) take(on.alone(), first);
      },
      [&](std::size_t number) { take(on, number); });
}

template <class Terms, number T>
void fill_rows(const executor& on, const sum_plan& plan, const Terms& terms, T* rows,
               std::size_t stride) {
  const bool is_far =
      are_stored<Terms> && plan.count > near_bytes / sizeof(T) / (are_products<Terms> ? 2 : 1);
  for_each_batch(
      on, plan.pieces, fold_grain<Terms, plus>,
      [&](std::size_t number, std::size_t first, std::size_t count) {
        with_arrays(terms, first, count, [&](const auto*... arrays) {
          fold_batch_of_pieces(plan.pieces, number, rows, stride, is_far, arrays...);
        });
      },
      [&](const executor& part, std::size_t row, std::size_t first, std::size_t count) {
        rows[row * stride] = fold_in_order(part, terms, first, count, plus{});
      });
}

/// Term i is that of `from`, or `blank` where another copy counts.
template <class Terms>
struct owned_terms {
  using value_type = typename Terms::value_type;
  Terms from;
  const std::uint8_t* is_copy;
  value_type blank;
};

template <class Terms>
SAMEBITS_INLINE typename Terms::value_type term_at(const owned_terms<Terms>& terms, std::size_t i) {
  return terms.is_copy[i] != 0 ? terms.blank : term_at(terms.from, i);
}

/// A copy becomes -0, which changes no exact sum.
template <class Terms>
owned_terms<Terms> without_copies(const Terms& terms, const std::uint8_t* is_copy) {
  return {terms, is_copy, identity<plus, typename Terms::value_type>()};
}

template <class X, class Y>
product_terms<owned_terms<X>, owned_terms<Y>> without_copies(const product_terms<X, Y>& terms,
                                                             const std::uint8_t* is_copy) {
  return {without_copies(terms.x, is_copy), {terms.y, is_copy, 1}};
}

/// An exact sum has one row. This serves the device too.
template <class Executor, class Terms, real T>
void fill_rows(const Executor& on, const sum_plan& plan, const Terms& terms, wide_sum<T>* rows,
               std::size_t /*stride*/) {
  if (plan.count == 0) {
    *rows = {};
  } else if (plan.is_copy.empty()) {
    *rows = sum_exactly(on, terms, plan.count);
  } else {
    const auto is_copy = within_reach(on, plan.is_copy);
    *rows = sum_exactly(on, without_copies(terms, is_copy.data()), plan.count);
  }
}

// A callable fills all columns in one pass. It is called for copies too, since it may write.

template <class F, class R, number T>
void fill_columns(const executor& on, const sum_plan& plan, const called_terms<F, R>& terms,
                  T* rows) {
  constexpr std::size_t columns = parts_t<R>::count;
  constexpr std::size_t pitch = stack_tile + cache_line / sizeof(T);
  for_each_batch(
      on, plan.pieces, callable_grain,
      [&](std::size_t number, std::size_t first, std::size_t count) {
        const scratch<T> tiles{on, columns * pitch};
        fill_parts<1, pitch>(terms, first, count, tiles.data());
        for (std::size_t k = 0; k < columns; ++k) {
          fold_batch_of_pieces(plan.pieces, number, rows + k, columns, false,
                               tiles.data() + k * pitch);
        }
      },
      [&](const executor& part, std::size_t row, std::size_t first, std::size_t count) {
        const parts_t<R> trees = fold_in_order(part, terms, first, count, add_parts{});
        for (std::size_t k = 0; k < columns; ++k) rows[row * columns + k] = trees.of[k];
      });
}

template <class F, class R, real T>
void fill_columns(const executor& on, const sum_plan& plan, const called_terms<F, R>& terms,
                  wide_sum<T>* rows) {
  constexpr std::size_t columns = parts_t<R>::count;
  for (std::size_t k = 0; k < columns; ++k) rows[k] = {};
  std::mutex mutex;
  const auto add_chunk = [&](std::size_t first, std::size_t count) {
    const scratch_objects<wide_sum<T>> mine{on, columns};
    for_part_tiles(
        terms, first, count, [&](std::size_t k, std::size_t from, std::size_t n, const T* x) {
          const auto add = [&](const T* values) { add_exactly(mine[k], n, values); };
          if (plan.is_copy.empty()) return add(x);
          with_arrays(without_copies(stored_terms<T>{x}, plan.is_copy.data() + from), 0, n, add);
        });
    const std::lock_guard lock{mutex};
    for (std::size_t k = 0; k < columns; ++k) rows[k].merge(mine[k]);
  };
  on.for_chunks(plan.count, on.chunk_size(plan.count, callable_grain), add_chunk);
}

}  // namespace samebits::SAMEBITS_DETAIL
