// The trees of single values on cuda_grid without a sort, where no cell gets more than a few.
//
// Integer atomics link the items of each cell into a chain, in any order. A thread then puts one
// chain's positions in order, and folds their values. If any chain is too long, nothing is written
// and the sort, which is enqueued either way, does the work.
#pragma once

#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr unsigned longest_chain = 16;

struct chain_state {
  check_state sort;  // fails unless the sort must run
  unsigned has_long;
};

struct alignas(8) chain_end {
  unsigned length;
  unsigned last;
};

struct item_chains {
  chain_state* state;
  chain_end* ends;    // of each cell
  unsigned* earlier;  // for each item, the one that was linked before it
  unsigned count;

  /// Whether evenly spread items make short chains, and those fit in 16 bytes for each item.
  /// One launch must also have a thread for each item, and one for each cell.
  static bool suit(std::size_t count, std::size_t cells) noexcept {
    const std::size_t threads = larger(count, cells);
    return blocks_for(threads) * block_threads >= threads && count <= 3 * cells &&
           2 * cells <= 3 * count;
  }
};

template <class Index>
__global__ void __launch_bounds__(block_threads)
    link_items_kernel(item_chains chains, Index index, check_verdict verdict) {
  const unsigned i = blockIdx.x * block_threads + threadIdx.x;
  // Giving up early spares a frequent cell most of its atomics.
  volatile unsigned& has_long = chains.state->has_long;
  if (i >= chains.count || verdict.failed() || has_long != 0) return;
  chain_end& end = chains.ends[to_uint64(device_term(index, i))];
  const unsigned rank = atomicAdd(&end.length, 1U);
  if (rank < longest_chain) chains.earlier[i] = atomicExch(&end.last, i);
  if (rank == longest_chain) atomicExch(&chains.state->has_long, 1U);
}

/// Calls `add(cell, positions, count)` with the ascending positions of each of the first `cells`
/// cells that has any.
template <class Add>
__global__ void __launch_bounds__(block_threads, least_blocks)
    walk_chains_kernel(item_chains chains, unsigned cells, Add add) {
  const unsigned cell = blockIdx.x * block_threads + threadIdx.x;
  if (chains.state->has_long != 0 || cell >= cells) return;
  if (cell == 0) chains.state->sort.lowest = 1;
  const chain_end end = chains.ends[cell];
  if (end.length == 0) return;
  unsigned positions[longest_chain];  // from the back, as later items were mostly linked later
  unsigned* const back = positions + end.length - 1;
  unsigned item = end.last;
  *back = item;
#pragma unroll 1
  for (unsigned* front = back; front != positions;) {
    item = chains.earlier[item];
    unsigned* place = --front;
#pragma unroll 1
    for (; place != back && place[1] < item; ++place) place[0] = place[1];
    *place = item;
  }
  add(cell, positions, end.length);
}

/// Enqueues the work in `memory`, for indices below `cells`, of which the first `kept` > 0 count.
/// The verdict that it returns fails if the work is then done, or if `verdict` does.
template <class Index, class Add>
check_verdict enqueue_chains(const cuda_executor& on, check_verdict verdict, const Index& index,
                             std::size_t count, std::size_t cells, std::size_t kept,
                             chain_state* state, void* memory, const Add& add) {
  auto* const ends = static_cast<chain_end*>(memory);
  const item_chains chains{state, ends, reinterpret_cast<unsigned*>(ends + cells),
                           static_cast<unsigned>(count)};
  on.clear(state, 1);
  on.clear(ends, cells);
  on.launch(link_items_kernel<Index>, blocks_for(count), chains, index, verdict);
  on.launch(walk_chains_kernel<Add>, blocks_for(kept), chains, static_cast<unsigned>(kept), add);
  return {&state->sort};
}

}  // namespace samebits::SAMEBITS_DETAIL
