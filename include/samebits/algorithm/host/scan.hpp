// Scans on a host schedule. With several tasks, a first pass finds the subtree of each task's
// chunk but the last, and a second scans each chunk from the subtrees on its left.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/backend.hpp>
#include <samebits/algorithm/host/fold.hpp>
#include <samebits/algorithm/host/terms.hpp>
#include <samebits/algorithm/terms.hpp>
#include <samebits/core/range.hpp>
#include <samebits/reduction/tree_scan.hpp>
#include <samebits/simd/narrow.hpp>

namespace samebits::detail {

/// Scans `count` terms from `first` on with a kernel, through a tile on the stack if need be.
template <class Terms, pinned_operator Op, class T, class Out>
[[gnu::noinline]] SAMEBITS_ABI_TAG void scan_chunk(const Terms& terms, const Op& /*op*/,
                                                   std::size_t first, std::size_t count,
                                                   bool exclusive, const std::vector<T>& left,
                                                   const range_view<Out>& out) {
  scan_carries<T> carries;
  for (const T subtree : left) carries.subtrees[carries.depth++] = subtree;
  carries.position = first;
  if constexpr (are_stored<Terms> && std::same_as<Out, T*>) {
    scan_array<Op>(carries, exclusive, terms.data + first, count, out.begin() + first);
  } else {
    alignas(cache_line) T tile[stack_tile];
    for (const std::size_t last = first + count; first < last; first += stack_tile) {
      const std::size_t n = smaller(stack_tile, last - first);
      copy_terms(terms, first, n, tile);
      if constexpr (std::same_as<Out, T*>) {
        scan_array<Op>(carries, exclusive, tile, n, out.begin() + first);
      } else {
        scan_array<Op>(carries, exclusive, tile, n, tile);
        if constexpr (std::is_pointer_v<Out> && real16<std::iter_value_t<Out>>) {
          narrow(tile, n, out.begin() + first);
        } else {
          for (std::size_t i = 0; i < n; ++i) {
            out[first + i] = host_cast<std::iter_value_t<Out>>(tile[i]);
          }
        }
      }
    }
  }
}

/// The same for a user's operator, which sees nothing but the nodes of the prefixes' trees. Within
/// a tile the operations of one level are independent, so the processor can overlap them.
template <class Terms, class Op, class T, class Out>
  requires(!pinned_operator<Op>)
[[gnu::noinline]] SAMEBITS_ABI_TAG void scan_chunk(const Terms& terms, const Op& op,
                                                   std::size_t first, std::size_t count,
                                                   bool exclusive, std::vector<T> left,
                                                   const range_view<Out>& out) {
  struct slot {  // not std::vector<bool>
    T value;
  };
  constexpr std::size_t tile_size = 64;
  std::vector<slot> tile;
  tile.reserve(smaller(tile_size, count));
  const auto join_to = [&](T subtree, std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i) {
      tile[i].value = combine<T>(op, subtree, std::move(tile[i].value));
    }
  };
  std::optional<T> before;
  for (std::size_t k = exclusive ? left.size() : 0; k-- != 0;) {
    before = before ? combine<T>(op, left[k], std::move(*before)) : T(left[k]);
  }
  for (const std::size_t last = first + count; first < last; first += tile_size) {
    const std::size_t n = smaller(tile_size, last - first);
    const bool is_last = first + n == last;
    const std::size_t used = exclusive && is_last ? n - 1 : n;
    tile.clear();
    for (std::size_t i = 0; i < used; ++i) tile.push_back({term_at(terms, first + i)});
    for (std::size_t half = 1; half < used; half *= 2) {
      for (std::size_t i = half; i < used; i += 2 * half) {
        join_to(tile[i - 1].value, i, smaller(i + half, used));
      }
    }
    std::optional<T> total;
    if (!is_last) total = tile.back().value;
    for (std::size_t k = left.size(); k-- != 0;) join_to(left[k], 0, used);
    for (std::size_t i = 0; i < n; ++i) {
      T& prefix = !exclusive ? tile[i].value : i == 0 && before ? *before : tile[i - 1].value;
      out[first + i] = host_cast<std::iter_value_t<Out>>(std::move(prefix));
    }
    if (!total) return;
    if (exclusive) before = std::move(tile.back().value);
    for (std::size_t pairs = first / tile_size; pairs % 2 == 1; pairs /= 2) {
      total = combine<T>(op, left.back(), std::move(*total));
      left.pop_back();
    }
    left.push_back(std::move(*total));
  }
}

/// Scans one or more terms from the start of a subtree that holds them all. Each prefix then joins
/// the `carries`, the last one first: an exclusive scan's init, followed by the subtrees on the
/// left.
template <host_schedule S, class Terms, class Op, class Out>
void scan_after(const backend<S>& on, const Terms& terms, const Op& op, bool exclusive,
                const std::vector<typename Terms::value_type>& carries,
                const range_view<Out>& out) {
  using value = typename Terms::value_type;
  const std::size_t count = out.size();
  const std::size_t chunk = on.output_chunk_size(out, fold_grain<Terms, Op>);

  // The first pass is spared the last chunk, so that one grows to a thread's whole share, and must
  // then start first. Where a task can throw, the tasks keep their order instead.
  constexpr bool backwards = are_stored<Terms> && pinned_operator<Op> &&
                             std::same_as<Out, value*> && !is_hostile_schedule<S>;
  std::size_t last = divide_up(count, chunk) - 1;
  if (backwards && last != 0)
    last = smaller(last, divide_up(count - count / on.concurrency(), chunk));

  // Entry k - 1 becomes the greatest subtree that ends where chunk k starts.
  std::vector<std::optional<value>> subtrees(last);
  if (!subtrees.empty()) {
    on.for_chunks(subtrees.size() * chunk, chunk, [&](std::size_t first, std::size_t n) {
      subtrees[first / chunk].emplace(tree_of_terms(terms, first, n, op));
    });
    in_default_mode([&] {
      for (std::size_t k = 1; k <= subtrees.size(); ++k) {
        for (std::size_t half = 1; k % (2 * half) == 0; half *= 2) {
          subtrees[k - 1] = combine<value>(op, *subtrees[k - 1 - half], *subtrees[k - 1]);
        }
      }
    });
  }
  on.for_chunks(last + 1, 1, [&](std::size_t task, std::size_t /*one*/) {
    const std::size_t k = backwards ? last - task : task;
    std::vector<value> left = carries;
    for (std::size_t end = 0; end != k;) {
      end += floor_power_of_two(k - end);
      left.push_back(*subtrees[end - 1]);
    }
    scan_chunk(terms, op, k * chunk, k == last ? count - k * chunk : chunk, exclusive,
               std::move(left), out);
  });
}

/// Only an exclusive scan has an `init`.
template <bool Exclusive, host_schedule S, class Terms, class Op, class Out>
void scan_terms(const backend<S>& on, const Terms& terms, const Op& op,
                const std::optional<typename Terms::value_type>& init, const range_view<Out>& out) {
  if (out.size() == 0) return;
  std::vector<typename Terms::value_type> carries;
  if (init) carries.push_back(*init);
  scan_after(on, terms, op, Exclusive, carries, out);
  // A copy, which keeps a NaN's payload.
  if (init) in_default_mode([&] { out[0] = host_cast<std::iter_value_t<Out>>(*init); });
}

}  // namespace samebits::detail
