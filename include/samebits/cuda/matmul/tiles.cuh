// A block computes a square tile of a product: the factors pass through shared memory, and each
// thread keeps a small square of sums in registers.
#pragma once

#include <cstddef>
#include <type_traits>

#include <samebits/algorithm/product.hpp>
#include <samebits/core/fused.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/cuda/backend.cuh>
#include <samebits/cuda/matmul/job.cuh>

namespace samebits::detail {

/// The threads stand 16 by 16, and each owns `Each` rows and columns, in groups of 4 neighbours.
template <real T, int Each>
struct square_tile {
  static constexpr int each = Each;
  static constexpr int side = 16 * Each;
  static constexpr int loads = 4;  ///< of each factor, for each thread and stage
  static constexpr int depth = loads * block_threads / side;

  /// Finished subtrees wait in local memory, which the driver reserves for every resident thread.
  static constexpr int levels = static_cast<int>(1536 / (Each * Each * sizeof(T)));
  static constexpr std::size_t most_runs = (std::size_t{2} << levels) - 1;

  /// One stage of one factor. The spare columns spread a store along k over the banks.
  struct alignas(16) stage {
    T at[depth][side + 4];
  };

  __device__ SAMEBITS_INLINE static int line(int thread_place, int item) noexcept {
    return item / 4 * 64 + thread_place * 4 + item % 4;
  }
};

/// Moves a thread's share of each stage of a factor. A line is a row of a, or a column of b.
/// Neighbouring threads follow the smaller stride.
template <class Tile, class Stored>
class stage_loader {
 public:
  using value = arithmetic_t<Stored>;

  /// `corner` is the first of `lines` lines, at the first k.
  __device__ SAMEBITS_INLINE stage_loader(const Stored* corner, std::size_t lines,
                                          std::size_t line_stride, std::size_t k_stride)
      : along_k_(k_stride < line_stride),
        line_(static_cast<int>(along_k_ ? threadIdx.x / Tile::depth : threadIdx.x % Tile::side)),
        k_(static_cast<int>(along_k_ ? threadIdx.x % Tile::depth : threadIdx.x / Tile::side)),
        lines_(static_cast<int>(smaller<std::size_t>(lines, Tile::side))),
        next_(corner + static_cast<unsigned>(line_) * line_stride +
              static_cast<unsigned>(k_) * k_stride),
        item_stride_(along_k_ ? line_step * line_stride : k_step * k_stride),
        stage_stride_(Tile::depth * k_stride) {}

  /// Reads the next stage, of which `left` steps or all exist.
  __device__ SAMEBITS_INLINE void fetch(std::size_t left, value padding) {
    const int depth = static_cast<int>(smaller<std::size_t>(left, Tile::depth));
#pragma unroll
    for (int item = 0; item < Tile::loads; ++item) {
      held_[item] = line_of(item) < lines_ && k_of(item) < depth
                        ? widened(next_[static_cast<unsigned>(item) * item_stride_])
                        : padding;
    }
    next_ += stage_stride_;
  }

  __device__ SAMEBITS_INLINE void put(typename Tile::stage& to) const {
#pragma unroll
    for (int item = 0; item < Tile::loads; ++item) to.at[k_of(item)][line_of(item)] = held_[item];
  }

 private:
  static constexpr int line_step = block_threads / Tile::depth;
  static constexpr int k_step = block_threads / Tile::side;

  __device__ SAMEBITS_INLINE int line_of(int item) const {
    return line_ + (along_k_ ? item * line_step : 0);
  }
  __device__ SAMEBITS_INLINE int k_of(int item) const {
    return k_ + (along_k_ ? 0 : item * k_step);
  }

  bool along_k_;
  int line_;
  int k_;
  int lines_;
  const Stored* next_;
  std::size_t item_stride_;
  std::size_t stage_stride_;
  value held_[Tile::loads];
};

/// A thread's elements of one step of a stage, in 16-byte loads.
template <class Tile, real T>
__device__ SAMEBITS_INLINE void read_step(const T* step, int thread_place, T (&to)[Tile::each]) {
  struct alignas(16) group {
    T at[4];
  };
#pragma unroll
  for (int item = 0; item < Tile::each; item += 4) {
    const group four = *reinterpret_cast<const group*>(step + Tile::line(thread_place, item));
#pragma unroll
    for (int i = 0; i < 4; ++i) to[item + i] = four.at[i];
  }
}

template <class Tile, real T>
__device__ SAMEBITS_INLINE void multiply_stage(const typename Tile::stage& a,
                                               const typename Tile::stage& b, int y, int x,
                                               T (&sums)[Tile::each * Tile::each]) {
#pragma unroll
  for (int k = 0; k < Tile::depth; ++k) {
    T column[Tile::each];
    T row[Tile::each];
    read_step<Tile>(a.at[k], y, column);
    read_step<Tile>(b.at[k], x, row);
#pragma unroll
    for (int s = 0; s < Tile::each * Tile::each; ++s) {
      sums[s] = pinned::fused_multiply_add(column[s / Tile::each], row[s % Tile::each], sums[s]);
    }
  }
}

/// `job.shape.k` is not 0, and `job.part_runs` is at most `Tile::most_runs`.
template <class Tile, class A, class B, class C>
__global__ void __launch_bounds__(block_threads, 2)
    product_tile_kernel(const device_product<A, B, C> job, std::size_t tasks) {
  using T = arithmetic_t<C>;
  constexpr int count = Tile::each * Tile::each;
  __shared__ typename Tile::stage a_stages[2];
  __shared__ typename Tile::stage b_stages[2];
  T subtrees[Tile::levels][count];

  // A warp is 4 threads by 8, so that it reads at most 128 bytes of a stage at once.
  const int y = static_cast<int>(threadIdx.x / 64 * 4 + threadIdx.x / 8 % 4);
  const int x = static_cast<int>(threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8);
  const std::size_t across = divide_up(job.shape.n, Tile::side);
  const std::size_t down = divide_up(job.shape.m, Tile::side);
  for (std::size_t task = blockIdx.x; task < tasks; task += gridDim.x) {
    const std::size_t column = task % across * Tile::side;
    const std::size_t row = task / across % down * Tile::side;
    const std::size_t part = task / across / down % job.parts;
    const std::size_t matrix = task / across / down / job.parts;
    const std::size_t first = part * job.part_runs * run_length;
    const std::size_t length = smaller(job.part_runs * run_length, job.shape.k - first);
    stage_loader<Tile, A> a{job.a.data + job.a.strides.offset(matrix, row, first),
                            job.shape.m - row, job.a.strides.row, job.a.strides.column};
    stage_loader<Tile, B> b{job.b.data + job.b.strides.offset(matrix, first, column),
                            job.shape.n - column, job.b.strides.column, job.b.strides.row};
    // Past the end of k the products are -0, which changes no sum.
    const auto fetch = [&](std::size_t k) {
      a.fetch(length - k, identity<plus, T>());
      b.fetch(length - k, T{0});
    };

    T sums[count]{};
    fetch(0);
    for (std::size_t k = 0; k < length;) {
      const std::size_t turn = k / Tile::depth % 2;
      a.put(a_stages[turn]);
      b.put(b_stages[turn]);
      __syncthreads();
      k += Tile::depth;
      if (k < length) fetch(k);
      multiply_stage<Tile>(a_stages[turn], b_stages[turn], y, x, sums);
      if (k % run_length != 0 && k < length) continue;

      const tree_step step = step_at((k - 1) / run_length, 1, k >= length);
      for (std::size_t level = step.height; level-- > step.height - step.joins;) {
#pragma unroll
        for (int s = 0; s < count; ++s) sums[s] = pinned::add(subtrees[level][s], sums[s]);
      }
      if (k >= length) break;
#pragma unroll
      for (int s = 0; s < count; ++s) {
        subtrees[step.height - step.joins][s] = sums[s];
        sums[s] = T{0};
      }
    }

#pragma unroll
    for (int s = 0; s < count; ++s) {
      const std::size_t i = row + static_cast<unsigned>(Tile::line(y, s / Tile::each));
      const std::size_t j = column + static_cast<unsigned>(Tile::line(x, s % Tile::each));
      if (i < job.shape.m && j < job.shape.n) job.write_part(part, matrix, i, j, sums[s]);
    }
    __syncthreads();
  }
}

}  // namespace samebits::detail
