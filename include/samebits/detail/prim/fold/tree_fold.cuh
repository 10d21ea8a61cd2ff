// The tree of a whole range: each block makes one subtree, and one block then joins those.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/values.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Bounds the scratch memory, and is many times what a GPU runs at once.
inline constexpr std::size_t most_subtrees = 8192;

/// Folds each of a thread's runs.
template <class Shape, class Op, int... Run>
__device__ SAMEBITS_INLINE void fold_runs(const typename Shape::value (&items)[Shape::items],
                                          bool plain, int valid, const Op& op,
                                          typename Shape::value (&runs)[Shape::runs],
                                          std::integer_sequence<int, Run...> /*runs*/) {
  ((runs[Run] = thread_tree<Run * Shape::run, Shape::run>(
        items, plain ? Shape::run : valid - Shape::place(Run * Shape::run), op)),
   ...);
}

/// Shared memory that deals striped runs out again, so that each thread has neighbouring ones. It
/// is cub::BlockExchange with constant offsets, which saves a fifth of a tile's instructions.
template <class T, int Runs>
struct run_exchange {
  __device__ SAMEBITS_INLINE void to_blocked(T (&runs)[Runs]) noexcept {
    T* const striped = room.data() + padded(threadIdx.x);
#pragma unroll
    for (unsigned k = 0; k < Runs; ++k) striped[padded(k * block_threads)] = runs[k];
    __syncthreads();
    const T* const blocked = room.data() + padded(threadIdx.x * Runs);
#pragma unroll
    for (int k = 0; k < Runs; ++k) runs[k] = blocked[k];
  }

  /// A gap after each warp's worth spreads the banks, and never falls among a thread's runs.
  SAMEBITS_HOST_DEVICE static constexpr unsigned padded(unsigned place) noexcept {
    static_assert(warp_size % Runs == 0);
    return place + place / warp_size;
  }

  raw_array<T, (Runs > 1 ? Runs * (block_threads + warp_count<block_threads>) : 1)> room;
};

/// Gives thread 0 the tree of the `valid` terms from `first` on.
template <bool Plain, class Terms, class Op, class Exchange>
__device__ SAMEBITS_INLINE typename Terms::value_type tile_tree(const Terms& terms,
                                                                std::size_t first, int valid,
                                                                const Op& op, Exchange& exchange,
                                                                typename Terms::value_type* slots) {
  using shape = tile_shape<Terms>;
  using value = typename Terms::value_type;
  const int thread = static_cast<int>(threadIdx.x);
  value items[shape::items];
  value runs[shape::runs];
  load_tile<Plain, shape>(terms, first, valid, items);
  fold_runs<shape>(items, Plain, valid, op, runs, std::make_integer_sequence<int, shape::runs>{});
  if constexpr (shape::runs > 1) exchange.to_blocked(runs);
  const int valid_runs =
      Plain ? shape::runs : (valid + shape::run - 1) / shape::run - thread * shape::runs;
  const int valid_threads = Plain ? block_threads : (valid + shape::items - 1) / shape::items;
  return block_tree<block_threads>(thread_tree<0, shape::runs>(runs, valid_runs, op), thread,
                                   valid_threads, slots, op);
}

/// What becomes of a block's subtree: it goes to `subtrees[block]`, after `init` if there is one.
template <class T>
struct tree_output {
  T* subtrees;
  T init;
  bool has_init;
};

/// Each block takes `span` terms: a whole number of tiles that is a power of two, or all of them.
template <class Terms, class Op>
__device__ SAMEBITS_INLINE void fold_subtree(const Terms& terms, std::size_t count,
                                             std::size_t span, const Op& op,
                                             const tree_output<typename Terms::value_type>& out,
                                             unsigned block) {
  using shape = tile_shape<Terms>;
  using value = typename Terms::value_type;
  __shared__ run_exchange<value, shape::runs> exchange;
  __shared__ raw_array<value, warp_count<block_threads>> slots;
  __shared__ raw_array<value, 48>
      stack;  // thread 0's finished subtrees, one for each set bit of `done`

  const std::size_t start = block * span;
  const std::size_t end = start + smaller(span, count - start);
  value* const pending = stack.data();
  int depth = 0;
  for (std::size_t first = start, done = 1; first < end; first += shape::size, ++done) {
    if (first != start) __syncthreads();
    const int valid = shape::valid(first, end);
    value tree = is_plain_tile<shape>(terms, valid)
                     ? tile_tree<true>(terms, first, valid, op, exchange, slots.data())
                     : tile_tree<false>(terms, first, valid, op, exchange, slots.data());
    if (threadIdx.x != 0) continue;
    const bool is_last = end - first <= shape::size;
    for (std::size_t pairs = done; depth > 0 && (is_last || pairs % 2 == 0); pairs /= 2) {
      tree = device_combine(op, pending[--depth], tree);
    }
    if (!is_last) {
      pending[depth++] = tree;
    } else {
      out.subtrees[block] =
          device_finished<Op>(out.has_init ? device_combine(op, out.init, tree) : tree);
    }
  }
}

template <class Terms, class Op>
__global__ void __launch_bounds__(block_threads, tile_shape<Terms>::wide ? 3 : 1)
    tree_kernel(Terms terms, std::size_t count, std::size_t span, Op op,
                tree_output<typename Terms::value_type> out) {
  fold_subtree(terms, count, span, op, out, blockIdx.x);
}

/// The `span` that cuts `count` terms into up to `most_blocks` subtrees.
template <class Terms>
std::size_t subtree_span(std::size_t count, std::size_t most_blocks) noexcept {
  return larger<std::size_t>(tile_shape<Terms>::size,
                             ceil_power_of_two(divide_up(count, most_blocks)));
}

/// Enqueues the tree of `count` > 0 terms, in up to `most_blocks` subtrees.
template <class Terms, class Op>
void enqueue_tree(const cuda_executor& on, const Terms& terms, std::size_t count, const Op& op,
                  const tree_output<typename Terms::value_type>& out,
                  std::size_t most_blocks = most_subtrees) {
  using value = typename Terms::value_type;
  static_assert(allowed_on_device<value>());
  const std::size_t span = subtree_span<Terms>(count, most_blocks);
  const std::size_t blocks = divide_up(count, span);
  if (blocks == 1) {
    on.launch(tree_kernel<Terms, Op>, 1, terms, count, count, op, out);
    return;
  }
  const scratch<value> subtrees{on, blocks};
  on.launch(tree_kernel<Terms, Op>, blocks, terms, count, span, op,
            {subtrees.data(), out.init, false});
  on.launch(tree_kernel<stored_terms<value>, Op>, 1, {subtrees.data()}, blocks, blocks, op, out);
}

}  // namespace samebits::SAMEBITS_DETAIL
