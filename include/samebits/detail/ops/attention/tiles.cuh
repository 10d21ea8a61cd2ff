// The two products from which attention and its gradients are made, for one block.
//
// A block owns a few rows, which are queries or keys, and meets the other kind in tiles of 128
// items. Each warp owns `Each` of the rows, so a row's bookkeeping needs no barrier. In the dot
// products a lane has items lane + 32 k of each of those rows, and in the weighted sums it has
// neighbouring columns.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/attention/stages.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

inline constexpr unsigned all_lanes = ~0U;
inline constexpr unsigned block_warps = block_threads / 32;
inline constexpr unsigned tile_items = 128;
inline constexpr unsigned tile_columns = 128;  ///< of sums; a wider result takes several blocks
inline constexpr unsigned stage_depth = 32;
inline constexpr unsigned run_items = run_length;

__device__ SAMEBITS_INLINE unsigned own_lane() { return threadIdx.x % 32; }
__device__ SAMEBITS_INLINE unsigned ones(unsigned bits) {
  return static_cast<unsigned>(__popc(bits));
}

/// The lowest `count` bits, or all.
__device__ SAMEBITS_INLINE unsigned low_bits(unsigned count) {
  return count >= 32 ? ~0U : (1U << count) - 1;
}

/// One more than the position of the highest set bit, and 0 for none.
__device__ SAMEBITS_INLINE unsigned bit_length(unsigned bits) {
  return 32 - static_cast<unsigned>(__clz(static_cast<int>(bits)));
}

/// The position of the lowest set bit, and 32 for none.
__device__ SAMEBITS_INLINE unsigned lowest_bit(unsigned bits) { return ones(~bits & (bits - 1)); }

__device__ SAMEBITS_INLINE unsigned lanes_where(bool holds) {
  return __ballot_sync(all_lanes, holds ? 1 : 0);
}

/// It is also a barrier.
__device__ SAMEBITS_INLINE bool any_in_block(bool holds) {
  return __syncthreads_or(holds ? 1 : 0) != 0;
}

template <class Value>
__device__ SAMEBITS_INLINE Value from_lane(Value value, unsigned lane) {
  return __shfl_sync(all_lanes, value, static_cast<int>(lane));
}

/// The tree of the lanes' values under an `op` that commutes, in every lane.
template <class Value, class Op>
__device__ SAMEBITS_INLINE Value across_lanes(Value value, const Op& op) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    value = op(value, __shfl_xor_sync(all_lanes, value, step));
  }
  return value;
}

/// Which items of a tile a warp's rows see. Lane 4 r + k holds that for row r and the 32 items from
/// 32 k on, and any further lanes hold zeros.
struct sight {
  unsigned word;
  unsigned before;  ///< if the items are keys: how many of the row's run precede the word
  bool is_spare;    ///< the row does not exist, so its results may be anything

  [[nodiscard]] __device__ SAMEBITS_INLINE bool has_gaps() const {
    return !is_spare && word != ~0U;
  }

  /// In each lane: the number in the run of its item among those of `cell`, if the row sees it.
  [[nodiscard]] __device__ SAMEBITS_INLINE bool shows(unsigned cell, unsigned& number) const {
    const unsigned seen = from_lane(word, cell);
    number = from_lane(before, cell) + ones(seen & low_bits(own_lane()));
    return (seen >> own_lane() & 1) != 0;
  }
};

/// How many finished subtrees a leaf joins. The last one joins all.
__device__ SAMEBITS_INLINE unsigned joins_of(unsigned leaf, bool is_last) {
  return ones(is_last ? leaf : leaf & ~(leaf + 1));
}

/// Finished subtrees, in local memory. A tree of n leaves takes floor(log2 n) levels, and a tree
/// inside a leaf uses the same stack.
template <real T, unsigned Count, int Levels>
struct subtree_stack {
  T (&held)[Levels][Count];
  unsigned height = 0;

  __device__ SAMEBITS_INLINE const T* pop() { return held[--height]; }

  __device__ SAMEBITS_INLINE void push(const T (&values)[Count]) {
#pragma unroll
    for (unsigned i = 0; i < Count; ++i) held[height][i] = values[i];
    ++height;
  }

  /// `sums` is a leaf of a tree of additions. It becomes the total after the last one, and else +0.
  __device__ SAMEBITS_INLINE void add(T (&sums)[Count], unsigned leaf, bool is_last) {
#pragma unroll 1
    for (unsigned joins = joins_of(leaf, is_last); joins != 0; --joins) {
      const T* const left = pop();
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) sums[i] = pinned::add(left[i], sums[i]);
    }
    if (is_last) return;
    push(sums);
#pragma unroll
    for (T& sum : sums) sum = 0;
  }
};

/// The levels that the tree over the runs of `count` terms takes.
inline int levels_for(std::size_t count) noexcept {
  return floor_log2(larger<std::size_t>(divide_up(count, run_length), 1));
}

template <real T, unsigned Each>
struct tile {
  using value_type = T;
  static constexpr unsigned each = Each;
  static constexpr unsigned rows = block_warps * Each;
  static constexpr unsigned cells = 4 * Each;  ///< of a lane, four for each row
  /// The spare columns spread neighbouring rows over the banks.
  static constexpr unsigned pitch = stage_depth + 16 / sizeof(T);
  /// The driver reserves local memory for every resident thread.
  static constexpr int levels = smaller(static_cast<int>(1536 / (cells * sizeof(T))), 32);

  using stack = subtree_stack<T, cells, levels>;

  struct alignas(16) stages {
    T items[tile_items * pitch];
    T owned[rows * pitch];
  };

  __device__ SAMEBITS_INLINE static unsigned first_row() { return threadIdx.x / 32 * Each; }

  /// Adds to `dots`, which is +0, the products of the block's rows with a tile's items, as cells of
  /// `matmul`. Those that `seen` hides may be anything. A barrier must follow the tables' making.
  __device__ SAMEBITS_INLINE static void multiply(stages& shared, const void* const* own_rows,
                                                  const row_format& own_format,
                                                  const void* const* item_rows,
                                                  const row_format& item_format, const sight& seen,
                                                  stack& subtrees, T (&dots)[cells]) {
    stage_mover<T, rows, stage_depth, pitch> owned{own_format};
    stage_mover<T, tile_items, stage_depth, pitch> items{item_format};
    const unsigned width = own_format.width;
    const unsigned words = lanes_where(seen.word != 0);
    for_stages((width + stage_depth - 1) / stage_depth,
               [&](unsigned stage) {
                 owned.fetch(own_rows, stage * stage_depth);
                 items.fetch(item_rows, stage * stage_depth);
               },
               [&](unsigned stage) {
                 owned.put(own_rows, stage * stage_depth, shared.owned);
                 items.put(item_rows, stage * stage_depth, shared.items);
               },
               [&](unsigned stage) {
                 if (words == 0) return;
                 const unsigned first = stage * stage_depth;
                 const unsigned end = smaller(first + stage_depth, width);
                 if ((words & 0xCCCCCCCC) == 0) {
                   multiply_stage<2>(shared, end - first, dots);
                 } else {
                   multiply_stage<4>(shared, end - first, dots);
                 }
                 if (width > run_items && (end % run_items == 0 || end == width)) {
                   subtrees.add(dots, first / run_items, end == width);
                 }
               });
  }

  /// Continues the chains in `sums` through the first `count` items of a tile: each row adds the
  /// items that it sees, from `first_column` on, times their weights. `weights_of(k, has_gaps)`
  /// gives a warp the weights of items 32 k and up, in rows that are `Pitch` apart. A barrier must
  /// follow the table's making.
  template <unsigned Pitch, class Weights>
  __device__ SAMEBITS_INLINE static void add_items(stages& shared, const void* const* item_rows,
                                                   const row_format& format, unsigned first_column,
                                                   unsigned count, const sight& seen,
                                                   const Weights& weights_of, T (&sums)[cells]) {
    stage_mover<T, stage_depth, tile_columns, tile_columns> items{format};
    const unsigned words = lanes_where(seen.word != 0);
    const unsigned gaps = lanes_where(seen.has_gaps());
    for_stages(
        (count + stage_depth - 1) / stage_depth,
        [&](unsigned k) { items.fetch(item_rows + k * stage_depth, first_column); },
        [&](unsigned k) { items.put(item_rows + k * stage_depth, first_column, shared.items); },
        [&](unsigned k) {
          const unsigned lanes_of_stage = 0x11111111U << k;
          if ((words & lanes_of_stage) == 0) return;
          const bool has_gaps = (gaps & lanes_of_stage) != 0;
          const T* const weights = weights_of(k, has_gaps);
          if (columns_of_lane(format.width - first_column) == 2) {
            add_stage<2, Pitch>(shared, weights, has_gaps, seen, k, sums);
          } else {
            add_stage<4, Pitch>(shared, weights, has_gaps, seen, k, sums);
          }
        });
  }

  /// Lays out a warp's sums of `columns` or more columns, in its rows of `to`.
  __device__ SAMEBITS_INLINE static void store_sums(const T (&sums)[cells], unsigned columns, T* to,
                                                    unsigned to_pitch) {
    const unsigned count = columns_of_lane(columns);
    to += first_row() * to_pitch + own_lane() * count;
    __syncwarp();
#pragma unroll
    for (unsigned cell = 0; cell < cells; cell += 2) {
      if (cell % 4 >= count) continue;
      neighbours<T, 2>{{sums[cell], sums[cell + 1]}}.store(to + cell / 4 * to_pitch + cell % 4);
    }
    __syncwarp();
  }

 private:
  __device__ SAMEBITS_INLINE static unsigned columns_of_lane(unsigned columns) {
    return columns <= 64 ? 2 : 4;
  }

  /// For the first 32 * `Groups` items. Past the width, the products are +0.
  template <unsigned Groups>
  __device__ SAMEBITS_INLINE static void multiply_stage(const stages& shared, unsigned steps,
                                                        T (&dots)[cells]) {
    using four = neighbours<T, 4>;
    const T* owned = shared.owned + first_row() * pitch;
    const T* items = shared.items + own_lane() * pitch;
#pragma unroll 1
    for (unsigned left = (steps + 3) / 4; left != 0; --left, owned += 4, items += 4) {
      four y[Groups];
#pragma unroll
      for (unsigned k = 0; k < Groups; ++k) y[k] = four::load(items + 32 * k * pitch);
#pragma unroll
      for (unsigned r = 0; r < Each; ++r) {
        const four x = four::load(owned + r * pitch);
#pragma unroll
        for (unsigned at = 0; at < 4 * Groups; ++at) {
          T& dot = dots[4 * r + at % Groups];
          dot = pinned::fused_multiply_add(x.at[at / Groups], y[at % Groups].at[at / Groups], dot);
        }
      }
    }
  }

  /// A hidden item may hold NaN, so a weight of 0 could not stand for a gap.
  template <unsigned Columns, unsigned Pitch>
  __device__ SAMEBITS_INLINE static void add_stage(const stages& shared, const T* weights,
                                                   bool has_gaps, const sight& seen, unsigned k,
                                                   T (&sums)[cells]) {
    using columns = neighbours<T, Columns>;
    const auto add = [&](unsigned r, T weight, const columns& item) {
#pragma unroll
      for (unsigned c = 0; c < Columns; ++c) {
        sums[4 * r + c] = pinned::fused_multiply_add(weight, item.at[c], sums[4 * r + c]);
      }
    };
    const T* items = shared.items + own_lane() * Columns;
    if (has_gaps) {
      unsigned words[Each];
      unsigned any = 0;
#pragma unroll
      for (unsigned r = 0; r < Each; ++r) any |= words[r] = from_lane(seen.word, 4 * r + k);
#pragma unroll 1
      for (unsigned bit = 1; bit - 1 < any; bit *= 2, ++weights, items += tile_columns) {
        const columns item = columns::load(items);
#pragma unroll
        for (unsigned r = 0; r < Each; ++r) {
          if ((words[r] & bit) != 0) add(r, weights[r * Pitch], item);
        }
      }
      return;
    }
#pragma unroll 1
    for (unsigned left = stage_depth; left != 0;
         left -= 4, weights += 4, items += 4 * tile_columns) {
      columns four[4];
#pragma unroll
      for (unsigned j = 0; j < 4; ++j) four[j] = columns::load(items + j * tile_columns);
#pragma unroll
      for (unsigned r = 0; r < Each; ++r) {
        const auto factors = neighbours<T, 4>::load(weights + r * Pitch);
#pragma unroll
        for (unsigned j = 0; j < 4; ++j) add(r, factors.at[j], four[j]);
      }
    }
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
