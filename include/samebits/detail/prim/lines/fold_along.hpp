// Reduces lines by walking along them: long ones alone, and short ones side by side.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/half.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/lines/line_terms.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The reduction of `length` > 0 terms, as it is stored.
template <class Reduction, class Op, class Out, class Terms>
Out fold_whole(const executor& on, const Terms& terms, std::size_t length) {
  if constexpr (std::same_as<Reduction, exact>) {
    return sum_exactly(on, terms, length).template round_and_discard<Out>();
  } else if constexpr (!std::same_as<Reduction, fixed_tree>) {
    const fold_job<Terms, Op> job{terms, length, identity<Op, typename Terms::value_type>(), Op{}};
    return narrowed<Out>(fold<Reduction>(on, job));
  } else {
    return narrowed<Out>(fold_in_order(on, terms, 0, length, Op{}));
  }
}

template <class Reduction, class Op, class Out, class Terms>
SAMEBITS_INLINE Out fold_one_line(const executor& on, const Terms& terms, const line_place& place) {
  if (place.length == 0) return __builtin_bit_cast(Out, opaque_bits(bits_t<Out>{0}));
  if constexpr (are_stored<Terms>) {
    if (place.stride == 1) {
      return fold_whole<Reduction, Op, Out>(on, Terms{terms.data + place.start}, place.length);
    }
  }
  return fold_whole<Reduction, Op, Out>(on, one_line<Terms>{&terms, place}, place.length);
}

/// `fold_one_line` on this thread.
template <class Reduction, class Op, class Out, class Terms>
[[gnu::noinline]] Out fold_line_here(const Terms& terms, const line_place& place) {
  return fold_one_line<Reduction, Op, Out>(executor{}, terms, place);
}

/// Stores the exact sum of a line, from its estimate if that decides it.
template <real T, class Terms, class Lines, class Out>
SAMEBITS_INLINE void store_settled(const estimate<T>& sum, const Terms& terms, const Lines& lines,
                                   std::size_t line, Out* out) {
  if (!settle(sum, out[line])) [[unlikely]] {
    out[line] = fold_line_here<exact, plus, Out>(terms, place_of(lines, line));
  }
}

/// Neighbouring lines, as rows for the kernels that take many. Those that are too long are empty.
template <class T>
struct line_batch {
  static constexpr std::size_t capacity = 2 * line_group;

  /// Takes the lines of up to `limit` elements where they lie.
  template <class Lines>
  void refer_to(const T* x, const Lines& lines, std::size_t first, std::size_t count,
                std::size_t limit) {
    std::uint32_t over = 0;
    for (std::size_t j = 0; j < count; ++j) {
      const line_place place = place_of(lines, first + j);
      starts[j] = x + place.start;
      lengths[j] = place.length > limit ? 0 : place.length;
      over |= std::uint32_t{place.length > limit} << j;
    }
    too_long = over;
  }

  /// Takes copies of the short lines. Those that adjoin in memory are copied together.
  template <class Terms, class Lines>
  void copy(const Terms& terms, const Lines& lines, std::size_t first, std::size_t count) {
    T* free = tile;
    line_place run{};
    const auto copy_run = [&] {
      if (run.length != 0)
        copy_terms(one_line<Terms>{&terms, run}, 0, run.length, free - run.length);
    };
    for (std::size_t j = 0; j < count; ++j) {
      line_place place = place_of(lines, first + j);
      if (place.length > short_line) {
        too_long |= 1U << j;
        place.length = 0;
      }
      if (!are_formula<Terms> && place.stride == 1 && run.stride == 1 &&
          place.start == run.start + run.length) {
        run.length += place.length;
      } else {
        copy_run();
        run = place;
      }
      starts[j] = free;
      lengths[j] = place.length;
      free += place.length;
    }
    copy_run();
  }

  alignas(cache_line) T tile[capacity * short_line];
  const T* starts[capacity];
  std::size_t lengths[capacity];
  std::uint32_t too_long = 0;  // a bit for each line
};

/// Whether a kernel may read `short_line` elements from the start of each line in a batch. What
/// lies between the rows of a matrix is not ours to read.
inline bool may_read_past(const even_lines& lines, std::size_t /*last*/) noexcept {
  return lines.length > short_line;
}

template <class Offsets>
bool may_read_past(const segment_lines<Offsets>& lines, std::size_t last) {
  return lines.positions - elements_before(lines, last) >= short_line;
}

/// Integers give the same result in any order.
template <class Op, integer T>
SAMEBITS_INLINE T fold_few_integers(const T* x, std::size_t count) noexcept {
  T total = identity<Op, T>();
  std::size_t i = 0;
  for (; i + 16 <= count; i += 16) {  // a fixed count, which compilers vectorise at -O2
    for (std::size_t k = 0; k < 16; ++k) total = Op::apply(total, x[i + k]);
  }
  for (; i < count; ++i) total = Op::apply(total, x[i]);
  return total;
}

/// Reduces `count` lines from `first` on, which are at most a batch.
template <class Reduction, class Op, class Terms, class Lines, class Out>
void fold_batch(const Terms& terms, const Lines& lines, std::size_t first, std::size_t count,
                Out* out) {
  using value = typename Terms::value_type;
  constexpr std::size_t capacity = line_batch<value>::capacity;
  constexpr bool is_exact = std::same_as<Reduction, exact>;
  constexpr bool is_tree = !is_exact && real<value>;
  line_batch<value> batch;
  bool in_place = false;
  if constexpr (are_stored<Terms>) {
    in_place =
        place_of(lines, first).stride == 1 && (!is_tree || may_read_past(lines, first + count - 1));
    if (in_place) batch.refer_to(terms.data, lines, first, count, is_exact ? 2048 : short_line);
  }
  if (!in_place) batch.copy(terms, lines, first, count);
  for (std::size_t j = count; j % line_group != 0; ++j) {
    batch.starts[j] = batch.tile;
    batch.lengths[j] = 0;
  }
  if constexpr (is_tree) {
    for (std::uint32_t rest = in_place ? batch.too_long : 0; rest != 0; rest &= rest - 1) {
      const auto j = static_cast<std::size_t>(__builtin_ctz(rest));
      const std::size_t length = place_of(lines, first + j).length;
      if (length > medium_line) continue;
      batch.lengths[j] = shorten<Op>(batch.starts[j], length, batch.tile + j * short_line);
      batch.starts[j] = batch.tile + j * short_line;
      batch.too_long ^= 1U << j;
    }
  }

  const ragged_rows<value> rows{batch.starts, batch.lengths};
  if constexpr (is_exact) {
    line_estimates<value, capacity> sums{count};
    sums.assign(rows);
    for (std::size_t j = 0; j < count; ++j) store_settled(sums[j], terms, lines, first + j, out);
  } else if constexpr (is_tree) {
    alignas(cache_line) value trees[capacity];
    trees_of_short_rows<Op>(rows, divide_up(count, line_group) * line_group, trees);
    store_results(trees, count, out + first);
  } else {
    for (std::size_t j = 0; j < count; ++j) {
      out[first + j] = fold_few_integers<Op>(batch.starts[j], batch.lengths[j]);
    }
  }
  for (std::size_t j = 0; j < count; ++j) {  // empty lines come in no pattern, so without a branch
    const auto bits = __builtin_bit_cast(bits_t<Out>, Out{out[first + j]});
    const auto kept = static_cast<bits_t<Out>>(0 - bits_t<Out>{batch.lengths[j] != 0});
    out[first + j] = __builtin_bit_cast(Out, opaque_bits(static_cast<bits_t<Out>>(bits & kept)));
  }
  for (std::uint32_t rest = batch.too_long; rest != 0; rest &= rest - 1) {
    const std::size_t line = first + static_cast<std::size_t>(__builtin_ctz(rest));
    out[line] = fold_line_here<Reduction, Op, Out>(terms, place_of(lines, line));
  }
}

/// Reduces the lines from `first` to below `last` on this thread.
template <class Reduction, class Op, class Terms, class Lines, class Out>
[[gnu::noinline]] void fold_lines_here(const Terms& terms, const Lines& lines, std::size_t first,
                                       std::size_t last, Out* out) {
  using value = typename Terms::value_type;
  if constexpr (std::same_as<Reduction, fixed_tree> && std::same_as<Lines, even_lines> &&
                std::same_as<Terms, stored_terms<Out>> && real<value>) {
    if (lines.stride == 1 && lines.length != 0 && lines.length <= longest_even_row) {
      const std::size_t count = (last - first) / line_group * line_group;
      trees_of_short_rows<Op>(
          even_rows<value>{terms.data + first * lines.spacing, lines.spacing, lines.length}, count,
          out + first);
      first += count;
    }
  }
  if constexpr (builtin_reduction<Reduction>) {
    constexpr std::size_t capacity = line_batch<value>::capacity;
    for (; first < last; first += capacity) {
      fold_batch<Reduction, Op>(terms, lines, first, smaller(capacity, last - first), out);
    }
  } else {
    for (; first < last; ++first) {
      out[first] = fold_line_here<Reduction, Op, Out>(terms, place_of(lines, first));
    }
  }
}

template <class Reduction, class Op, class Terms, class Lines, class Out>
void fold_along(const executor& on, const Terms& terms, const Lines& lines, Out* out) {
  constexpr std::size_t line_cost = 4;  // in elements
  const auto work_before = [&](std::size_t line) {
    return elements_before(lines, line) - elements_before(lines, 0) + line * line_cost;
  };
  share_runs(
      on, lines.count, work_before, fold_grain<Terms, Op>,
      [&](std::size_t first, std::size_t last) {
        fold_lines_here<Reduction, Op>(terms, lines, first, last, out);
      },
      [&](std::size_t line) {
        out[line] = in_default_mode(
            [&] { return fold_one_line<Reduction, Op, Out>(on, terms, place_of(lines, line)); });
      });
}

}  // namespace samebits::SAMEBITS_DETAIL
