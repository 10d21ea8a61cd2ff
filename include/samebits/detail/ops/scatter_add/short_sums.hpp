// The trees of groups of one length whose values are picked, as straight scalar code. Vectors gain
// nothing where each value and each cell takes a load of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A short sum is whole blocks of this many terms, and then a tail of from 1 to as many.
inline constexpr std::size_t sum_block = 8;

/// Longer ones are quicker in the vector kernels.
inline constexpr std::size_t longest_short_sum = 256;

template <std::size_t Count, class Terms, class T = typename Terms::value_type>
SAMEBITS_INLINE T unrolled_sum(const Terms& terms, std::size_t first) {
  if constexpr (Count == 1) {
    return term_at(terms, first);
  } else {
    constexpr std::size_t half = floor_power_of_two(Count - 1);
    const T left = unrolled_sum<half>(terms, first);
    return plus::apply(left, unrolled_sum<Count - half>(terms, first + half));
  }
}

/// Two places in the values that move on as values are added: past the newest so far, and past the
/// oldest. In a mesh they are a layer of elements apart, which may be more than the cache holds.
struct lookahead {
  std::size_t front;
  std::size_t lag;
  bool is_far;  // if not, the shortest sums are quicker without

  /// Asks for the terms there, which may lie beyond the last, and moves `count` on.
  template <class Terms>
  SAMEBITS_INLINE void fetch([[maybe_unused]] const Terms& terms, std::size_t count) noexcept {
    if constexpr (are_stored<Terms>) {
      prefetch(terms.data, front * sizeof *terms.data);
      prefetch(terms.data, (front - lag) * sizeof *terms.data);
    }
    front += count;
  }
};

/// The tree of `blocks` whole blocks, and then of a tail whose tree is given.
template <class Terms, class T>
SAMEBITS_INLINE T sum_with_blocks(const Terms& terms, std::size_t blocks, lookahead& ahead,
                                  T tail) {
  T pending[floor_log2(longest_short_sum / sum_block)];  // one for each set bit of `done`
  std::size_t depth = 0;
  for (std::size_t done = 0; done < blocks; ++done) {
    ahead.fetch(terms.from, sum_block);
    T tree = unrolled_sum<sum_block>(terms, done * sum_block);
    for (std::size_t pairs = done; pairs % 2 == 1; pairs /= 2) {
      tree = plus::apply(pending[--depth], tree);
    }
    pending[depth++] = tree;
  }
  while (depth != 0) tail = plus::apply(pending[--depth], tail);
  return tail;
}

/// How many cells the kernel looks ahead in its list, which must be that much longer.
inline constexpr std::size_t cell_lead = 256;

/// Contiguous cells. Testing each result would cost a quarter of the time, so their sum shows
/// whether any may be NaN.
template <real T>
struct watched_cells {
  T* first;
  T witness = 0;

  SAMEBITS_INLINE void add(std::size_t cell, T x) noexcept {
    const T result = pinned::add(x, first[cell]);
    first[cell] = result;
    witness = pinned::add(witness, result);
  }
};

template <class Cells>
SAMEBITS_INLINE void fetch_cell([[maybe_unused]] const Cells& out,
                                [[maybe_unused]] std::size_t cell) noexcept {
  if constexpr (requires { out.witness; }) prefetch(out.first + cell, 0);
}

/// Adds a group of `Length` terms to each of a few cells.
template <std::size_t Length, class Terms, class Cells, std::size_t... Group>
SAMEBITS_INLINE void add_few_sums(const Terms& terms, const std::uint32_t* cells, lookahead& ahead,
                                  Cells& out, std::index_sequence<Group...> /*each*/) {
  if (ahead.is_far) {
    ahead.fetch(terms.from, sizeof...(Group) * Length);
    (fetch_cell(out, cells[cell_lead + Group]), ...);
  }
  (out.add(cells[Group], unrolled_sum<Length>(terms, Group * Length)), ...);
}

/// Adds `count` groups of `length` terms each to their `cells`. The tail of such a group has `Tail`
/// terms. The arguments are copies, which the stores
/// cannot change.
template <std::size_t Tail, class Terms, class Cells>
[[gnu::noinline]] void add_short_sums(Terms terms, std::size_t length, const std::uint32_t* cells,
                                      std::size_t count, lookahead ahead, Cells out) {
  const std::uint32_t* cell = cells;
  const std::uint32_t* const end = cells + count;
  if (length == Tail) {
    constexpr std::size_t step = smaller<std::size_t>(sum_block / Tail, 4);
    for (; cell + step <= end; cell += step, terms.picks += step * Tail) {
      add_few_sums<Tail>(terms, cell, ahead, out, std::make_index_sequence<step>{});
    }
  }
  for (; cell != end; ++cell, terms.picks += length) {
    ahead.fetch(terms.from, Tail);
    fetch_cell(out, cell[cell_lead]);
    const auto tail = unrolled_sum<Tail>(terms, length - Tail);
    out.add(*cell, sum_with_blocks(terms, (length - Tail) / sum_block, ahead, tail));
  }
  if constexpr (requires { out.witness; }) {
    if (!is_nan(out.witness)) return;
    for (cell = cells; cell != end; ++cell) out.first[*cell] = canonical(out.first[*cell]);
  }
}

/// `length` is from 1 to `longest_short_sum`.
template <class Terms, class Cells>
void add_equal_groups(const Terms& terms, std::size_t length, const std::uint32_t* cells,
                      std::size_t count, lookahead ahead, const Cells& out) {
  [&]<std::size_t... Less>(std::index_sequence<Less...> /*tails*/) {
    (((length - 1) % sum_block == Less
          ? add_short_sums<Less + 1>(terms, length, cells, count, ahead, out)
          : void()),
     ...);
  }(std::make_index_sequence<sum_block>{});
}

}  // namespace samebits::SAMEBITS_DETAIL
