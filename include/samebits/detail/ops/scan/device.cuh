// Scans on cuda_grid, in one pass over memory.
//
// Each block takes the next tile and publishes its tree. The last of 32 tiles also publishes
// theirs, and so on up. A block then reads at most 31 trees from each level, and makes from those
// the subtrees on its left. No block waits for a prefix, so the waits do not form a chain.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>

#include <cub/block/block_exchange.cuh>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/ordered_access.cuh>
#include <samebits/detail/ops/scan/block_prefix.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/values.cuh>
#include <samebits/detail/prim/warp_transpose.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class T>
inline constexpr int scan_items = static_cast<int>(
    floor_power_of_two(larger<std::size_t>(64 / larger<std::size_t>(sizeof(T), 4), 1)));

/// The trees of tiles, then those of 32 tiles, and so on.
template <class T>
struct published_trees {
  T* trees;
  unsigned* is_ready;
  unsigned* next_tile;  // blocks may start in any order, but wait only for tiles already taken

  __device__ SAMEBITS_INLINE void put(std::size_t i, const T& tree) const {
    trees[i] = tree;
    store_release(is_ready + i, 1);
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE T wait_for(std::size_t i) const {
    while (load_acquire(is_ready + i) == 0) __nanosleep(40);
    return trees[i];
  }
};

/// Has a warp publish `total`, the tree of this tile, and write to `left` the subtree for each set
/// bit of `tile`, the smallest first.
template <class T, class Op>
__device__ SAMEBITS_INLINE void look_left(const published_trees<T>& board, unsigned tile, T total,
                                          const Op& op, T* left) {
  const int lane = static_cast<int>(threadIdx.x);
  bool ends_entry = tile + 1 != gridDim.x;  // no block needs the last tile's tree
  std::size_t level = 0;
  for (unsigned entries = gridDim.x; ends_entry || tile != 0; entries /= warp_size) {
    const int digit = static_cast<int>(tile % warp_size);
    if (ends_entry && lane == 0) board.put(level + tile, total);
    const T entry = lane < digit ? board.wait_for(level + tile - to_uint64(digit - lane)) : total;
    const T subtree = greatest_subtree<warp_size>(entry, lane, digit + (ends_entry ? 1 : 0), op);
    // The lane's subtree is wanted if its end is the digit without some of its lowest bits.
    const int end = lane + 1;
    if (end <= digit && digit - end < (end & -end))
      left[__popc(static_cast<unsigned>(digit - end))] = subtree;
    total = cub::ShuffleIndex<warp_size>(subtree, warp_size - 1, ~0U);
    ends_entry = ends_entry && digit == warp_size - 1;
    left += __popc(static_cast<unsigned>(digit));
    level += entries;
    tile /= warp_size;
  }
}

/// Moves a tile between memory and threads that each hold neighbouring items. It lives in shared
/// memory, and a barrier comes between its calls.
template <class T>
union scan_tile {
  static constexpr int items_each = scan_items<T>;
  static constexpr int size = items_each * block_threads;
  static constexpr bool in_words = number<T> && (sizeof(T) == 4 || sizeof(T) == 8);
  using exchange =
      cub::BlockExchange<std::conditional_t<(items_each > 1), T, char>, block_threads, items_each>;

  template <class Terms>
  __device__ SAMEBITS_INLINE void load(const Terms& terms, std::size_t first, int valid,
                                       T (&items)[items_each]) {
    if constexpr (in_words && std::same_as<Terms, stored_terms<T>>) {
      if (valid == size && suit_wide_loads(terms)) {
        words.load(terms.data + first, items);
        return;
      }
    }
    for_own_items(valid, [&](int i, bool is_element) {
      items[i] = is_element ? device_term(terms, place(first, i)) : T{};
    });
    if constexpr (items_each > 1) exchange{exchanged}.StripedToBlocked(items, items);
  }

  template <class Out>
  __device__ SAMEBITS_INLINE void store(T (&items)[items_each], const Out& out, std::size_t first,
                                        int valid) {
    if constexpr (in_words && std::same_as<Out, T*>) {
      if (valid == size && suits_words<T, items_each>(out)) {
        words.store(items, out + first);
        return;
      }
    }
    if constexpr (items_each > 1) exchange{exchanged}.BlockedToStriped(items, items);
    for_own_items(valid, [&](int i, bool is_element) {
      if (is_element) assign(out, place(first, i), device_cast<std::iter_value_t<Out>>(items[i]));
    });
  }

 private:
  __device__ SAMEBITS_INLINE static std::size_t place(std::size_t first, int item) noexcept {
    return first + threadIdx.x + to_uint64(item * block_threads);
  }

  /// Calls `use(i, is_element)` for this thread's items of a striped tile with `valid` elements. A
  /// whole tile has code of its own, without the tests.
  template <class Use>
  __device__ SAMEBITS_INLINE static void for_own_items(int valid, const Use& use) {
    if (valid == size) {
#pragma unroll
      for (int i = 0; i < items_each; ++i) use(i, true);
    } else {
#pragma unroll
      for (int i = 0; i < items_each; ++i) {
        use(i, i * block_threads + static_cast<int>(threadIdx.x) < valid);
      }
    }
  }

  typename exchange::TempStorage exchanged;
  std::conditional_t<in_words, warp_transpose, char> words;
};

template <bool Exclusive, class Terms, class Op, class Out>
__global__ void __launch_bounds__(block_threads)
    scan_kernel(Terms terms, std::size_t count, Op op, typename Terms::value_type init,
                published_trees<typename Terms::value_type> board, Out out) {
  using value = typename Terms::value_type;
  constexpr int items_each = scan_items<value>;
  constexpr int size = items_each * block_threads;
  constexpr int warps = warp_count<block_threads>;
  __shared__ scan_tile<value> mover;
  __shared__ raw_array<value, warps> totals;
  __shared__ raw_array<value, 32> left;
  __shared__ unsigned taken;

  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) taken = gridDim.x == 1 ? 0 : atomicAdd(board.next_tile, 1);
  __syncthreads();
  const unsigned tile = taken;
  const std::size_t first = std::size_t{tile} * size;
  const int valid = static_cast<int>(smaller<std::size_t>(count - first, size));

  value items[items_each];
  mover.load(terms, first, valid, items);
  thread_prefixes<Exclusive, value, items_each, Op> prefixes{
      items, smaller(valid - thread * items_each, int{items_each}), op};
  prefixes.template join_lanes<block_threads>(thread, totals.data());
  __syncthreads();
  if (thread < warp_size) {
    const value subtree =
        sweep_warps<warps>(totals.data(), thread, valid / (warp_size * items_each), op);
    look_left(board, tile, cub::ShuffleIndex<warp_size>(subtree, warps - 1, ~0U), op, left.data());
  }
  __syncthreads();
  prefixes.join_warps(thread, totals.data());
#pragma unroll 1
  for (int k = 0; k < __popc(tile); ++k) prefixes.join(left.data()[k]);
  if constexpr (Exclusive) prefixes.join(init);
  prefixes.finish();
  // A copy, which keeps a NaN's payload.
  if (Exclusive && tile == 0 && thread == 0) items[0] = init;
  mover.store(items, out, first, valid);
}

template <bool Exclusive, class Terms, class Op, class Out>
void scan_terms(const cuda_executor& on, const Terms& terms, const Op& op,
                const std::optional<typename Terms::value_type>& init, const range_view<Out>& out) {
  using value = typename Terms::value_type;
  static_assert(allowed_on_device<value>());
  if (out.size() == 0) return;
  const std::size_t tiles = divide_up(out.size(), scan_items<value> * block_threads);
  if (tiles > std::size_t{highest<std::int32_t>}) {
    fail(on.call(), "x has ", out.size(), " elements, which is more than a grid can take");
  }
  const std::size_t entries = tiles == 1 ? 0 : tiles + tiles / (warp_size - 1);
  const scratch<value> trees{on, entries};
  const scratch<unsigned> words{on, entries == 0 ? 0 : entries + 1};
  if (entries != 0) on.clear(words.data(), entries + 1);
  on.launch(scan_kernel<Exclusive, Terms, Op, unaliased<Out>>, tiles, terms, out.size(), op,
            init.value_or(value{}), {trees.data(), words.data(), words.data() + entries},
            out.begin());
}

}  // namespace samebits::SAMEBITS_DETAIL
