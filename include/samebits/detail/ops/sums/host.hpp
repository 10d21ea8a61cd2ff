// Several sums on a host schedule. The callable fills a tile for each part, and kernels fold those.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/sums/calls.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many values each part has in a tile, which stays in the nearest cache.
template <class Parts>
inline constexpr std::size_t part_tile =
    floor_power_of_two(larger<std::size_t>(smaller<std::size_t>(16384 / sizeof(Parts), 512), 16));

/// A tile for each part. A line between them keeps their stores out of one set of the cache, and
/// has room for the terms of a last group that is not whole.
template <class Parts>
struct part_tiles {
  using part = typename Parts::part;
  static constexpr std::size_t pitch = part_tile<Parts> + cache_line / sizeof(part);

  [[nodiscard]] const part* operator[](std::size_t k) const noexcept { return values + k * pitch; }

  alignas(cache_line) part values[Parts::count * pitch];
};

template <class F, class R>
parts_t<R> tree_of_terms(const called_terms<F, R>& terms, std::size_t first, std::size_t count,
                         const add_parts& op) {
  using parts = parts_t<R>;
  constexpr std::size_t group = call_group<F, R>;
  constexpr std::size_t pitch = part_tiles<parts>::pitch;
  const auto tree_of_tiles = [&](std::size_t from, std::size_t n) {
    part_tiles<parts> tiles;
    const std::size_t whole = n / group;
    const std::size_t rest = n % group;
    fill_parts<group, pitch>(terms, from, whole, tiles.values);
    if (rest != 0) {
      fill_parts<1, pitch>(terms, from + n - rest, rest, tiles.values + whole);
      for (std::size_t k = 0; k < parts::count; ++k) {
        tiles.values[k * pitch + whole] = tree_of<plus>(rest, tiles[k] + whole);
      }
    }
    parts trees;
    for (std::size_t k = 0; k < parts::count; ++k) {
      trees.of[k] = tree_of<plus>(divide_up(n, group), tiles[k]);
    }
    return trees;
  };
  return fold_tree<parts>(op, first, count, part_tile<parts> * group, tree_of_tiles);
}

/// Calls `use(k, from, n, values)` with the values of each part, a tile at a time.
template <class Terms, class Use>
void for_part_tiles(const Terms& terms, std::size_t first, std::size_t count, const Use& use) {
  using parts = typename Terms::value_type;
  part_tiles<parts> tiles;
  for (std::size_t from = first; from < first + count; from += part_tile<parts>) {
    const std::size_t n = smaller(part_tile<parts>, first + count - from);
    fill_parts<1, part_tiles<parts>::pitch>(terms, from, n, tiles.values);
    for (std::size_t k = 0; k < parts::count; ++k) use(k, from, n, tiles[k]);
  }
}

template <class Terms, class Parts = typename Terms::value_type>
Parts exact_sums(const executor& on, const Terms& terms, std::size_t count) {
  using part = typename Parts::part;
  using wide_sums = several<wide_sum<part>, Parts::count>;
  wide_sums totals{};
  std::mutex mutex;
  on.for_chunks(count, on.chunk_size(count, callable_grain), [&](std::size_t first, std::size_t n) {
    wide_sums mine{};
    for_part_tiles(terms, first, n,
                   [&](std::size_t k, std::size_t, std::size_t size, const part* x) {
                     add_exactly(mine.of[k], size, x);
                   });
    const std::lock_guard lock{mutex};
    for (std::size_t k = 0; k < Parts::count; ++k) totals.of[k].merge(mine.of[k]);
  });
  Parts rounded{};
  for (std::size_t k = 0; k < Parts::count; ++k) rounded.of[k] = totals.of[k].round_and_discard();
  return rounded;
}

/// A user's accumulators must get the calls that `sum` would make, so the terms are stored first.
template <class Reduction, class Terms, class Parts = typename Terms::value_type>
Parts accumulated_sums(const executor& on, const Terms& terms, std::size_t count) {
  using part = typename Parts::part;
  const scratch<Parts> memory{on, count};
  part* const stored = reinterpret_cast<part*>(memory.data());
  on.for_chunks(count, on.chunk_size(count, callable_grain), [&](std::size_t first, std::size_t n) {
    for_part_tiles(terms, first, n,
                   [&](std::size_t k, std::size_t from, std::size_t size, const part* x) {
                     for (std::size_t i = 0; i < size; ++i) {
                       stored[k * count + from + i] = canonical(x[i]);
                     }
                   });
  });
  Parts totals{};
  for (std::size_t k = 0; k < Parts::count; ++k) {
    totals.of[k] = fold<Reduction>(on, addition_of(stored_terms<part>{stored + k * count}, count));
  }
  return totals;
}

template <class Reduction, class Terms, class Parts = typename Terms::value_type>
Parts sums_of(const executor& on, const Terms& terms, std::size_t count) {
  static_assert(sizeof(Parts) <= 1024,
                "samebits: sums keeps its sums on the stack, and takes at most 1,024 bytes of "
                "them; for more, call column_sums");
  using policy = group_policy_t<Reduction, typename Parts::part>;
  if (count == 0) return {};
  static_cast<void>(active_isa());  // it may refuse the environment, and then nothing is called
  if constexpr (std::same_as<policy, fixed_tree>) {
    const in_loop marker;
    return canonical_parts(
        in_default_mode([&] { return fold_in_order(on, terms, 0, count, add_parts{}); }));
  } else if constexpr (std::same_as<policy, exact>) {
    return exact_sums(on, terms, count);
  } else {
    return accumulated_sums<policy>(on, terms, count);
  }
}

template <class Part, class Out>
void write_parts(const executor& /*on*/, const Part* parts, const range_view<Out>& out) {
  for (std::size_t k = 0; k < out.size(); ++k) {
    out[k] = element_of_parts<std::iter_value_t<Out>>(parts, k);
  }
}

template <class Reduction, class Terms, class Out>
void write_sums(const executor& on, const Terms& terms, std::size_t count,
                const range_view<Out>& out) {
  const auto totals = sums_of<Reduction>(on, terms, count);
  write_parts(on, &totals.of[0], out);
}

}  // namespace samebits::SAMEBITS_DETAIL
