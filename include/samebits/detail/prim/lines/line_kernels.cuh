// The kernels that reduce lines. A few lanes take a short line and a warp a longer one. Lines that
// would keep one warp too long are cut into pieces, whose length is a power of two.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <cub/util_ptx.cuh>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_exact.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/lines/line_terms.cuh>
#include <samebits/detail/prim/lines/lines.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Stands in for a `check_verdict` where there was nothing to check.
struct no_check {
  [[nodiscard]] __device__ static bool failed() noexcept { return false; }
};

/// The states of pieces of `length` elements.
template <class Method>
struct line_pieces {
  typename Method::state* states;
  std::size_t length;
  std::size_t count;
};

/// `out` is an array, or else takes the state of each line, none of which is then empty.
template <class Method, class Out>
__device__ SAMEBITS_INLINE void store_line(const Out& out, std::size_t line,
                                           const typename Method::state& total,
                                           [[maybe_unused]] bool is_empty = false) {
  if constexpr (std::is_pointer_v<Out>) {
    using stored = std::remove_pointer_t<Out>;
    out[line] = is_empty ? stored{} : Method::template result<stored>(total);
  } else {
    out(line, total);
  }
}

__device__ SAMEBITS_INLINE unsigned lane_index() noexcept { return threadIdx.x % warp_size; }

/// Gives the first of each `lanes` lanes, a power of two, their tree. The whole warp calls it.
template <class Method, class State>
__device__ SAMEBITS_INLINE State across_lanes(State value, int lanes) {
#pragma unroll 1
  for (int step = 1; step < lanes; step *= 2) {
    value = Method{}(value, cub::ShuffleDown<warp_size>(value, step, warp_size - 1, ~0U));
  }
  return value;
}

/// The tree of `leaf(i)` for each `step`-th i from `first` to below `last`.
template <class Method, class Leaf, class State = typename Method::state>
__device__ SAMEBITS_INLINE State serial_tree(std::size_t first, std::size_t last, std::size_t step,
                                             const Leaf& leaf) {
  State tree = Method::none();
  if constexpr (Method::needs_order) {
    State pending[48];  // one for each set bit of `done`
    int depth = 0;
    for (std::size_t done = 0; first < last; first += step, ++done) {
      if (done != 0) pending[depth++] = tree;
      tree = leaf(first);
      for (std::size_t pairs = done; pairs % 2 == 1; pairs /= 2) {
        tree = Method{}(pending[--depth], tree);
      }
    }
    while (depth != 0) tree = Method{}(pending[--depth], tree);
  } else {
    for (; first < last; first += step) tree = Method{}(tree, leaf(first));
  }
  return tree;
}

/// Gives lane 0 the tree of the runs from `first` to below `last`, which `run(i)` reads.
template <class Method, int Run, class Read, class State = typename Method::state>
__device__ SAMEBITS_INLINE State warp_span(std::size_t first, std::size_t last, const Read& run) {
  const State mine = serial_tree<Method>(first, last, warp_size * Run, [&](std::size_t i) {
    return across_lanes<Method>(run(i + lane_index() * Run), Method::needs_order ? warp_size : 1);
  });
  return across_lanes<Method>(mine, Method::needs_order ? 1 : warp_size);
}

template <class Method, class Terms>
__device__ SAMEBITS_INLINE typename Method::state fold_run(const Terms& terms,
                                                           const line_place& place,
                                                           std::size_t first, std::size_t last) {
  using value = typename Terms::value_type;
  value items[line_run];
  if constexpr (are_products<Terms>) {
    value factors[line_run];
    load_run(terms.x, place, first, last, Method::padding(), items);
    load_run(terms.y, place, first, last, value{1}, factors);
    return Method::of_products(items, factors);
  } else {
    load_run(terms, place, first, last, Method::padding(), items);
    return Method::of_run(items);
  }
}

/// Gives lane 0 the state of a line's elements from `first` to below `last`.
template <class Method, class Terms>
__device__ SAMEBITS_INLINE typename Method::state warp_terms(const Terms& terms,
                                                             const line_place& place,
                                                             std::size_t first, std::size_t last) {
  return warp_span<Method, line_run>(
      first, last, [&](std::size_t i) { return fold_run<Method>(terms, place, i, last); });
}

/// Gives lane 0 the tree of `count` states and then `tail`.
template <class Method, class State>
__device__ SAMEBITS_INLINE State warp_states(const State* states, std::size_t count, State tail) {
  constexpr int run = Method::needs_order ? line_run : 1;
  return warp_span<Method, run>(0, count + 1, [&](std::size_t first) {
    State items[run];
#pragma unroll
    for (unsigned i = 0; i < run; ++i) {
      items[i] = first + i < count ? states[first + i] : first + i == count ? tail : Method::none();
    }
    return thread_tree<0, run>(items, run, Method{});
  });
}

/// A warp for each piece. Even lines are cut up entirely. Segment lengths are not known on the
/// host, so warp w takes the whole piece, if any, that holds position w * pieces.length.
template <class Method, class Terms, class Lines, class Verdict>
__global__ void __launch_bounds__(block_threads, least_blocks)
    pieces_kernel(Terms terms, Lines lines, line_pieces<Method> pieces, Verdict verdict) {
  const std::size_t warp = grid_thread() / warp_size;
  if (warp >= pieces.count || verdict.failed()) return;
  line_place place;
  std::size_t first = 0;
  if constexpr (std::same_as<Lines, even_lines>) {
    const std::size_t per_line = pieces.count / lines.count;
    place = device_place(lines, warp / per_line);
    first = warp % per_line * pieces.length;
  } else {
    const std::size_t position = warp * pieces.length;
    std::size_t line = 0;
    for (std::size_t end = lines.count; end - line > 1;) {
      const std::size_t middle = line + (end - line) / 2;
      (device_place(lines, middle).start <= position ? line : end) = middle;
    }
    place = device_place(lines, line);
    first = (position - place.start) & (0 - pieces.length);
    if (position < place.start || first + pieces.length > place.length) return;
  }
  const auto state =
      warp_terms<Method>(terms, place, first, smaller(first + pieces.length, place.length));
  if (lane_index() == 0) pieces.states[warp] = state;
}

/// A warp for each of `count` lines that have been cut up entirely.
template <class Method, class Out>
__global__ void __launch_bounds__(block_threads)
    join_pieces_kernel(line_pieces<Method> pieces, std::size_t count, Out out) {
  const std::size_t line = grid_thread() / warp_size;
  if (line >= count) return;
  const std::size_t per_line = pieces.count / count;
  const auto total = warp_states<Method>(pieces.states + line * per_line, per_line, Method::none());
  if (lane_index() == 0) store_line<Method>(out, line, total);
}

/// Each line has 2^log_lanes lanes. The warp then takes in turn those that were too long for them.
template <class Method, class Terms, class Lines, class Verdict, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    along_kernel(Terms terms, Lines lines, int log_lanes, line_pieces<Method> pieces,
                 Verdict verdict, Out out) {
  if (verdict.failed()) return;
  const unsigned lanes = 1U << log_lanes;
  const unsigned member = lane_index() & (lanes - 1);
  for (std::size_t first = (grid_thread() - lane_index()) >> log_lanes; first < lines.count;
       first += grid_threads() >> log_lanes) {
    const std::size_t mine = first + (lane_index() >> log_lanes);
    const line_place own = mine < lines.count ? device_place(lines, mine) : line_place{};
    const bool is_long = own.length > lanes * line_run;
    if (__any_sync(~0U, !is_long)) {
      const auto total = across_lanes<Method>(
          fold_run<Method>(terms, own, member * line_run, is_long ? 0 : own.length),
          static_cast<int>(lanes));
      if (member == 0 && mine < lines.count && !is_long) {
        store_line<Method>(out, mine, total, own.length == 0);
      }
    }
    for (unsigned rest = __ballot_sync(~0U, is_long && member == 0); rest != 0; rest &= rest - 1) {
      const line_place place =
          device_place(lines, first + to_uint64((__ffs(static_cast<int>(rest)) - 1) >> log_lanes));
      const std::size_t in_pieces = pieces.count == 0 ? 0 : place.length & (0 - pieces.length);
      auto total = warp_terms<Method>(terms, place, in_pieces, place.length);
      if constexpr (!std::same_as<Lines, even_lines>) {
        if (in_pieces != 0) {
          total = warp_states<Method>(pieces.states + divide_up(place.start, pieces.length),
                                      in_pieces / pieces.length,
                                      cub::ShuffleIndex<warp_size>(total, 0, ~0U));
        }
      }
      if (lane_index() == 0) store_line<Method>(out, place.line, total);
    }
  }
}

/// For lines side by side in memory. A block takes a piece of 2^log_width neighbouring lines, and
/// deals the piece out in slices to the threads that share a line.
template <class Method, class Terms, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    across_kernel(Terms terms, even_lines lines, int log_width, line_pieces<Method> pieces,
                  Out out) {
  using state = typename Method::state;
  __shared__ state slices[block_threads];
  const unsigned width = 1U << log_width;
  const std::size_t span = pieces.length / (block_threads >> log_width);
  const unsigned per_line =
      pieces.count == 0 ? 1 : static_cast<unsigned>(pieces.count / lines.count);
  const unsigned piece = blockIdx.x % per_line;
  const std::size_t first = piece * pieces.length + (threadIdx.x >> log_width) * span;

  for (std::size_t panel = blockIdx.x / per_line; panel << log_width < lines.count;
       panel += gridDim.x / per_line) {
    const line_place place =
        device_place(lines, (panel << log_width) + (threadIdx.x & (width - 1)));
    const std::size_t last = place.line < lines.count ? smaller(first + span, lines.length) : 0;
    state total = serial_tree<Method>(first, last, line_run, [&](std::size_t i) {
      return fold_run<Method>(terms, place, i, last);
    });
    // Each thread writes its slot once, at the level where it is the right half.
    for (unsigned half = width; half < block_threads; half *= 2) {
      const unsigned slice = threadIdx.x & (2 * half - width);
      if (slice == half) slices[threadIdx.x] = total;
      __syncthreads();
      if (slice == 0) total = Method{}(total, slices[threadIdx.x + half]);
    }
    __syncthreads();
    if (threadIdx.x >= width || place.line >= lines.count) continue;
    if (pieces.count == 0) {
      store_line<Method>(out, place.line, total);
    } else {
      pieces.states[place.line * per_line + piece] = total;
    }
  }
}

/// Finds the `unsettled` results, and has a block add each of those lines in a wide_sum.
template <class Terms, class Lines, class Verdict, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    settle_kernel(Terms terms, Lines lines, unsigned per_block, Verdict verdict, Out* out) {
  using value = typename Terms::value_type;
  using adder = block_exact<value, block_threads>;
  __shared__ typename adder::storage shared;
  __shared__ bool marked[block_threads];
  if (verdict.failed()) return;
  for (std::size_t first = std::size_t{blockIdx.x} * per_block; first < lines.count;
       first += std::size_t{gridDim.x} * per_block) {
    const bool is_open =
        threadIdx.x < per_block && first + threadIdx.x < lines.count &&
        __builtin_bit_cast(bits_t<Out>, out[first + threadIdx.x]) == unsettled<Out>;
    marked[threadIdx.x] = is_open;
    if (__syncthreads_or(is_open) == 0) continue;
    for (unsigned k = 0; k < per_block; ++k) {
      if (!marked[k]) continue;
      const line_place place = device_place(lines, first + k);
      adder block{shared, static_cast<int>(threadIdx.x)};
      for (std::size_t i = 0; i < place.length; i += block_threads * line_run) {
        const std::size_t mine = i + threadIdx.x * line_run;
        value items[line_run];
        if constexpr (are_products<Terms>) {
          value factors[line_run];
          load_run(terms.x, place, mine, place.length, identity<plus, value>(), items);
          load_run(terms.y, place, mine, place.length, value{1}, factors);
          block.add(exact_parts<value, line_run, true>{items, factors});
        } else {
          load_run(terms, place, mine, place.length, identity<plus, value>(), items);
          block.add(exact_parts<value, line_run, false>{items});
        }
      }
      if (threadIdx.x == 0) out[place.line] = shared.sum.template round_and_discard<Out>();
      __syncthreads();
    }
    __syncthreads();
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
