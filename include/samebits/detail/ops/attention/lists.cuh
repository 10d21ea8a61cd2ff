// A block's queries, and their way along their lists of keys.
//
// The queries are those of all heads that share a key head, with the heads innermost, so that they
// see nearly the same keys. In each round every query takes its next run of 256 visible keys,
// wherever those lie, and the block visits the tiles that cover all of the runs.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/masks.cuh>
#include <samebits/detail/ops/attention/numbers.cuh>
#include <samebits/detail/ops/attention/stages.cuh>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

/// What a block works on.
struct block_task {
  std::size_t b;
  std::size_t key_head;
  std::size_t tile;  ///< of the rows that the block owns
  unsigned first_column;
  unsigned part;
};

/// The tasks of each key head.
struct task_grid {
  std::size_t tiles;
  unsigned column_blocks;
  unsigned parts;

  [[nodiscard]] std::size_t size(const attention_layout& job) const noexcept {
    return job.batches * job.key_heads * tiles * column_blocks * parts;
  }

  /// The whole block calls this.
  __device__ SAMEBITS_INLINE void assign(const attention_layout& job, std::size_t number,
                                         block_task& shared) const {
    if (threadIdx.x == 0) {
      const std::size_t piece = number / column_blocks / tiles;
      shared = {piece / parts / job.key_heads, piece / parts % job.key_heads,
                number / column_blocks % tiles,
                static_cast<unsigned>(number % column_blocks) * tile_columns,
                static_cast<unsigned>(piece % parts)};
    }
    __syncthreads();
  }
};

/// There is one even for no columns.
inline unsigned column_blocks_for(std::size_t width) noexcept {
  return static_cast<unsigned>(larger<std::size_t>(divide_up(width, tile_columns), 1));
}

struct listed_query {
  std::size_t h;
  unsigned i;      ///< `queries` or more for a spare row
  unsigned first;  ///< the run is the keys of [first, stop) that are shown
  unsigned stop;
  unsigned next;  ///< the later runs lie in [next, end)
  unsigned end;
  unsigned position;  ///< this and the stream are dropout's
  rng_identity stream;
  bool has_holes;  ///< in the run
};

/// Keys [first, end) cover the runs of a round.
struct round_keys {
  unsigned first;
  unsigned end;
  bool is_last;
};

/// It lives in shared memory, as the products need the registers. The whole block makes each call.
template <class Tile>
struct query_lists {
  block_task task;
  unsigned rounds;  ///< that have begun
  round_keys keys;
  listed_query rows[Tile::rows];

  /// After `task` is set. The last queries come first, as a causal limit leaves them most work.
  /// Thread r gets row r, and a barrier must follow.
  __device__ SAMEBITS_INLINE void list(const attention_layout& job, const findings& found,
                                       std::size_t tiles) {
    if (threadIdx.x >= Tile::rows) return;
    const std::size_t at = (tiles - 1 - task.tile) * Tile::rows + threadIdx.x;
    listed_query row{};
    row.h = task.key_head * job.group() + at % job.group();
    row.i = static_cast<unsigned>(at / job.group());
    const key_span span = job.span_of(task.b, row.i);
    row.next = static_cast<unsigned>(span.first);
    row.end = static_cast<unsigned>(span.end);
    const std::size_t head = task.b * job.heads + row.h;
    if (job.streams.is_given() && row.i < job.queries &&
        found.number(head, row.i) != found.number(head, row.i + 1)) {
      row.position = found.start(head) + found.number(head, row.i);
      row.stream = job.stream_of(task.b, row.h).identity();
    }
    rows[threadIdx.x] = row;
    if (threadIdx.x == 0) rounds = 0;
  }

  /// Where a row lies in an array of the queries' shape.
  [[nodiscard]] __device__ SAMEBITS_INLINE const void* address(const attention_layout& job,
                                                               const attention_input& x,
                                                               const listed_query& row) const {
    return address_of(x, x.offset(task.b, row.h, smaller<std::size_t>(row.i, job.queries - 1)));
  }

  /// Its place among the queries of all sequences and heads.
  [[nodiscard]] __device__ SAMEBITS_INLINE std::size_t place(const attention_layout& job,
                                                             const listed_query& row) const {
    return (task.b * job.heads + row.h) * job.queries + row.i;
  }

  /// Each query takes its next `count` keys as its run.
  __device__ SAMEBITS_INLINE void advance(const attention_layout& job, unsigned count) {
    if (job.has_masks()) {
#pragma unroll 1
      for (unsigned r = 0; r < Tile::each; ++r) {
        listed_query& row = rows[Tile::first_row() + r];
        const passed_keys passed = pass_shown(masks_of(job, row), row.next, row.end, count);
        __syncwarp();
        if (own_lane() == 0) take(row, count - passed.missing, passed.stop, passed.next);
      }
    } else if (own_lane() < Tile::each) {
      listed_query& row = rows[Tile::first_row() + own_lane()];
      count = smaller(count, row.end - row.next);
      take(row, count, row.next + count, row.next + count);
    }
    __syncthreads();
  }

  /// Sets `keys`.
  __device__ SAMEBITS_INLINE void next_round(const attention_layout& job) {
    advance(job, run_items);
    if (threadIdx.x < 32) {
      round_keys own{~0U, 0, true};
#pragma unroll
      for (unsigned r = 0; r < Tile::rows; r += 32) {
        const listed_query& row = rows[(r + threadIdx.x) % Tile::rows];
        if (row.first == row.stop) continue;
        own = {smaller(own.first, row.first), larger(own.end, row.stop),
               own.is_last && row.next == row.end};
      }
      own = {across_lanes(own.first, [](unsigned a, unsigned b) { return smaller(a, b); }),
             across_lanes(own.end, [](unsigned a, unsigned b) { return larger(a, b); }),
             lanes_where(own.is_last) == all_lanes};
      if (threadIdx.x == 0) {
        keys = own;
        ++rounds;
      }
    }
    __syncthreads();
  }

  /// How many keys the round has in the tile that starts at key `first`.
  [[nodiscard]] __device__ SAMEBITS_INLINE unsigned items_from(unsigned first) const {
    return smaller(keys.end - first, tile_items);
  }

  /// What the runs hold of the tile that starts at key `first`. `count` is how many keys of the
  /// lane's row the round's earlier tiles held, and grows by those of this one.
  __device__ SAMEBITS_INLINE sight look(const attention_layout& job, unsigned first,
                                        unsigned& count) const {
    const unsigned lane = own_lane();
    unsigned word = 0;
    bool is_spare = true;
    bool has_holes = false;
    if (lane < Tile::cells) {
      const listed_query& row = rows[Tile::first_row() + lane / 4];
      const unsigned start = first + lane % 4 * 32;
      word =
          low_bits(larger(row.stop, start) - start) & ~low_bits(larger(row.first, start) - start);
      is_spare = row.i >= job.queries;
      has_holes = word != 0 && row.has_holes;
    }
#pragma unroll 1
    for (unsigned left = lanes_where(has_holes); left != 0;) {
      const unsigned r = lowest_bit(left) / 4;
      left &= ~(0xFU << (4 * r));
      const listed_query& row = rows[Tile::first_row() + r];
      const unsigned bits =
          shown_bits(masks_of(job, row), first + lane, smaller(row.stop, first + tile_items), 5);
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        const unsigned shown = lanes_where((bits >> k & 1) != 0);
        if (lane == 4 * r + k) word &= shown;
      }
    }
    const unsigned partner = from_lane(ones(word), lane ^ 1);
    const unsigned other_pair = from_lane(ones(word) + partner, lane ^ 2);
    const sight seen{word, count + (lane % 2 != 0 ? partner : 0) + (lane % 4 > 1 ? other_pair : 0),
                     is_spare};
    count += ones(word) + partner + other_pair;
    return seen;
  }

  /// Fills a table with the tile's rows of `k` or `v`. Pages past the round's end are not looked
  /// up.
  __device__ SAMEBITS_INLINE void locate(const attention_layout& job, const attention_input& cache,
                                         unsigned first, const void** table) const {
    if (threadIdx.x >= tile_items) return;
    const unsigned j = smaller(first + threadIdx.x, keys.end - 1);
    table[threadIdx.x] = address_of(cache, job.key_offset(cache, task.b, task.key_head, j));
  }

 private:
  [[nodiscard]] __device__ SAMEBITS_INLINE query_masks masks_of(const attention_layout& job,
                                                                const listed_query& row) const {
    return query_masks::of(job, task.b, row.h, row.i);
  }

  __device__ SAMEBITS_INLINE static void take(listed_query& row, unsigned count, unsigned stop,
                                              unsigned next) {
    row.first = row.next;
    row.stop = stop;
    row.next = next;
    row.has_holes = stop - row.first != count;
  }
};

/// Bit k is whether dropout drops the key with number `first` + k. Those `count` numbers lie in one
/// block of the engine, which has eight.
template <class Sampler>
__device__ __noinline__ unsigned dropped_bits(Sampler dropped, rng_identity identity,
                                              unsigned position, unsigned first, unsigned count) {
  const rng<> stream{identity};
  const std::uint64_t draw = attention_layout::draw_of(position, first);
  const auto block = stream.block(draw / 8);
  unsigned bits = 0;
#pragma unroll 1
  for (unsigned k = 0; k < count; ++k) {
    bits |= sample_one(dropped, block, first % 8 + k, stream, draw + k) << k;
  }
  return bits;
}

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
