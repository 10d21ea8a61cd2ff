// A block computes a square tile of a product: the factors pass through shared memory, and each
// thread keeps a small square of sums in registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/parts.cuh>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct alignas(16) four_values {
  T at[4];
};

/// The threads stand 16 by 16, and each owns `Each` rows and columns, in groups of 4 neighbours.
template <real T, int Each>
struct square_tile {
  static constexpr int each = Each;
  static constexpr int side = 16 * Each;
  static constexpr bool shares_k = Each == 4;  ///< whether a job may have several parts
  static constexpr int loads = 4;              ///< of each factor, for each thread and stage
  static constexpr int depth = loads * block_threads / side;

  /// Finished subtrees wait in local memory, which the driver reserves for every resident thread.
  /// The second bound keeps k within 32 bits.
  static constexpr int levels = smaller(static_cast<int>(1536 / (Each * Each * sizeof(T))), 20);
  static constexpr std::size_t most_runs = (std::size_t{2} << levels) - 1;

  /// One stage of one factor. The spare columns spread a store along k over the banks.
  struct alignas(16) stage {
    T at[depth][side + 4];
  };

  __device__ SAMEBITS_INLINE static int line(int thread_place, int item) noexcept {
    return item / 4 * 64 + thread_place * 4 + item % 4;
  }
};

/// Moves a thread's share of each stage of a factor: four neighbours along the smaller stride, in
/// one load where they allow it. A line is a row of a, or a column of b.
template <class Tile, class Stored>
class stage_loader {
 public:
  using value = arithmetic_t<Stored>;

  /// `corner` is the first of `lines` lines, at the first k.
  __device__ SAMEBITS_INLINE stage_loader(const Stored* corner, int lines, std::size_t line_stride,
                                          std::size_t k_stride)
      : line_stride_(line_stride),
        k_stride_(k_stride),
        next_(corner + first_line() * line_stride + first_k() * k_stride),
        place_(first_k() * pitch + first_line()),
        wide_(lines - static_cast<int>(first_line()) >= (along_k() ? 1 : Tile::loads) &&
              item_stride() == 1 && suits_words<Stored, Tile::loads>(next_)) {}

  /// Reads the next stage, of which `left` steps or all exist.
  __device__ SAMEBITS_INLINE void fetch(int lines, unsigned left, value padding) {
    Stored items[Tile::loads];
    if (wide_ && left >= Tile::depth) {
      load_words(next_, items);
    } else {
      const int steps = static_cast<int>(left) - static_cast<int>(place_ / pitch);
      const int lines_left = lines - static_cast<int>(place_ % pitch);
      const int across = along_k() ? lines_left : steps;
      const int valid = across <= 0 ? 0 : along_k() ? steps : lines_left;
      const Stored* from = next_;
#pragma unroll
      for (int item = 0; item < Tile::loads; ++item, from += item_stride()) {
        items[item] = item < valid ? *from : narrowed<Stored>(padding);
      }
    }
    memcpy(&held_, items, sizeof items);
    next_ += Tile::depth * k_stride_;
  }

  __device__ SAMEBITS_INLINE void put(typename Tile::stage& to) const {
    value* const first = &to.at[0][0] + place_;
    Stored items[Tile::loads];
    memcpy(items, &held_, sizeof items);
    four_values<value> four;
#pragma unroll
    for (int item = 0; item < Tile::loads; ++item) four.at[item] = widened(items[item]);
    if (along_k()) {
#pragma unroll
      for (unsigned item = 0; item < Tile::loads; ++item) first[item * pitch] = four.at[item];
    } else {
      *reinterpret_cast<four_values<value>*>(first) = four;
    }
  }

 private:
  /// 16-bit elements share registers.
  using word = std::conditional_t<sizeof(Stored) == 2, std::uint32_t, Stored>;

  static constexpr unsigned side = Tile::side;
  static constexpr unsigned pitch = sizeof(Tile::stage::at[0]) / sizeof(value);

  __device__ SAMEBITS_INLINE bool along_k() const { return k_stride_ < line_stride_; }
  __device__ SAMEBITS_INLINE std::size_t item_stride() const {
    return along_k() ? k_stride_ : line_stride_;
  }

  // Along k, a warp takes 8 steps of 16 lines, which lie in 32 different banks.
  __device__ SAMEBITS_INLINE unsigned first_line() const {
    return along_k() ? threadIdx.x / 2 % side : threadIdx.x % (side / 4) * 4;
  }
  __device__ SAMEBITS_INLINE unsigned first_k() const {
    return along_k() ? threadIdx.x % 2 * 4 + threadIdx.x / (2 * side) * 8
                     : threadIdx.x / (side / 4);
  }

  std::size_t line_stride_;
  std::size_t k_stride_;
  const Stored* next_;
  unsigned place_;
  bool wide_;
  word held_[Tile::loads * sizeof(Stored) / sizeof(word)];
};

/// A thread's elements of one step of a stage, in 16-byte loads.
template <class Tile, real T>
__device__ SAMEBITS_INLINE void read_step(const T* step, int thread_place, T (&to)[Tile::each]) {
#pragma unroll
  for (int item = 0; item < Tile::each; item += 4) {
    const auto four =
        *reinterpret_cast<const four_values<T>*>(step + Tile::line(thread_place, item));
#pragma unroll
    for (int i = 0; i < 4; ++i) to[item + i] = four.at[i];
  }
}

template <class Tile, bool Crowded, real T>
__device__ SAMEBITS_INLINE void multiply_stage(const typename Tile::stage& a,
                                               const typename Tile::stage& b, int y, int x,
                                               T (&sums)[Tile::each * Tile::each]) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
#pragma unroll(Crowded ? 2 : 4)  // with more, it spills registers there
#else
#pragma unroll
#endif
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

/// What a block works on. It waits in shared memory, since the sums need the registers.
struct tile_task {
  std::size_t matrix;
  std::size_t part;
  std::size_t row;
  std::size_t column;
  int rows;
  int columns;
  unsigned length;  ///< of the part

  template <class Tile, class Job>
  __device__ SAMEBITS_INLINE static tile_task of(const Job& job, std::size_t number) {
    const std::size_t across = divide_up(job.shape.n, Tile::side);
    const std::size_t down = divide_up(job.shape.m, Tile::side);
    const std::size_t row = number / across % down * Tile::side;
    const std::size_t column = number % across * Tile::side;
    const std::size_t part = number / across / down % job.parts;
    const std::size_t span = job.part_runs * run_length;
    return {number / across / down / job.parts,
            part,
            row,
            column,
            static_cast<int>(smaller<std::size_t>(job.shape.m - row, Tile::side)),
            static_cast<int>(smaller<std::size_t>(job.shape.n - column, Tile::side)),
            static_cast<unsigned>(smaller(span, job.shape.k - part * span))};
  }
};

/// Writes the sums of the thread at (y, x) to the tile that starts at `corner`.
template <class Tile, class Out, real T>
__device__ SAMEBITS_INLINE void write_sums(const T (&sums)[Tile::each * Tile::each], int y, int x,
                                           const tile_task& task, Out* corner,
                                           std::size_t row_stride, std::size_t column_stride) {
  const int rows = task.rows;
  const int columns = task.columns;
#pragma unroll
  for (int s = 0; s < Tile::each * Tile::each; s += 4) {
    const int i = Tile::line(y, s / Tile::each);
    const int j = Tile::line(x, s % Tile::each);
    if (i >= rows) continue;
    Out* const to = corner + to_uint64(i) * row_stride + to_uint64(j) * column_stride;
    const Out four[] = {narrowed<Out>(sums[s]), narrowed<Out>(sums[s + 1]),
                        narrowed<Out>(sums[s + 2]), narrowed<Out>(sums[s + 3])};
    if (column_stride == 1 && j + 4 <= columns && suits_words<Out, 4>(to)) {
      store_words(four, to);
      continue;
    }
#pragma unroll
    for (int item = 0; item < 4; ++item) {
      if (j + item < columns) to[to_uint64(item) * column_stride] = four[item];
    }
  }
}

/// Block b takes task `first_task` + b. `job.shape.k` is not 0, and `job.part_runs` is at most
/// `Tile::most_runs`.
template <class Tile, class A, class B, class C>
__global__ void __launch_bounds__(block_threads, 2)
    product_tile_kernel(const device_product<A, B, C> job, std::size_t first_task) {
  using T = arithmetic_t<C>;
  constexpr int count = Tile::each * Tile::each;
  constexpr bool crowded = Tile::each == 8 && (real16<A> || real16<B>);  // short of registers
  __shared__ typename Tile::stage a_stages[2];
  __shared__ typename Tile::stage b_stages[2];
  __shared__ tile_task task;
  T subtrees[Tile::levels][count];

  if (threadIdx.x == 0) task = tile_task::of<Tile>(job, first_task + blockIdx.x);
  __syncthreads();
  const std::size_t first = task.part * job.part_runs * run_length;
  stage_loader<Tile, A> a{job.a.data + job.a.strides.offset(task.matrix, task.row, first),
                          task.rows, job.a.strides.row, job.a.strides.column};
  stage_loader<Tile, B> b{job.b.data + job.b.strides.offset(task.matrix, first, task.column),
                          task.columns, job.b.strides.column, job.b.strides.row};
  // Past the end of k the products are -0, which changes no sum.
  const auto fetch = [&](unsigned left) {
    a.fetch(task.rows, left, identity<plus, T>());
    b.fetch(task.columns, left, T{0});
  };

  const auto put = [&](unsigned turn) {
    a.put(a_stages[turn]);
    b.put(b_stages[turn]);
    __syncthreads();
  };

  int y = 0;
  int x = 0;
  // A warp is 4 threads by 8, so that it reads at most 128 bytes of a stage at once.
  const auto locate = [&](unsigned thread) {
    y = static_cast<int>(thread / 64 * 4 + thread / 8 % 4);
    x = static_cast<int>(thread / 32 % 2 * 8 + thread % 8);
  };
  locate(threadIdx.x);
  const unsigned length = task.length;
  T sums[count]{};
  fetch(length);
  put(0);
  for (unsigned k = 0;;) {
    do {
      const unsigned turn = k / Tile::depth % 2;
      k += Tile::depth;
      if (k < length) fetch(length - k);
      multiply_stage<Tile, crowded>(a_stages[turn], b_stages[turn], y, x, sums);
      put(turn ^ 1);
    } while (k % unsigned{run_length} != 0 && k < length);

    const tree_step step = step_at((k - 1) / run_length, 1, k >= length);
#pragma unroll 1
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

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
  if constexpr (crowded) {
    // Read afresh, so that no register holds the thread's place in the output through the loop.
    unsigned thread = 0;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    locate(thread);
  }
#endif
  if (job.part_sums == nullptr) {
    write_sums<Tile>(sums, y, x, task,
                     job.c.data + job.c.strides.offset(task.matrix, task.row, task.column),
                     job.c.strides.row, job.c.strides.column);
  } else if constexpr (Tile::shares_k) {
    write_sums<Tile>(sums, y, x, task, &job.part_sum(task.part, task.matrix, task.row, task.column),
                     job.shape.n, 1);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
