// Brings rows of any element type and strides from global to shared memory, a stage at a time.
// Rows are given by a table of pointers, so pages and gathered queries need no more code. A row
// that does not exist repeats another. Up to a multiple of 4, the columns past the width are +0.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

/// What the rows of an array have in common.
struct row_format {
  std::size_t step;  ///< between columns
  unsigned width;
  element_kind kind;
  bool is_packed;      ///< each four columns are one aligned piece of memory
  bool is_transposed;  ///< rows are nearer to each other than columns

  static row_format of(const attention_input& x, std::size_t width) noexcept {
    const std::size_t alignment = smaller<std::size_t>(4 * real_bytes(x.kind), 16);
    return {x.column, static_cast<unsigned>(width), x.kind,
            x.column == 1 && (x.batch | x.head | x.row | width) % 4 == 0 &&
                reinterpret_cast<std::uintptr_t>(x.data) % alignment == 0,
            x.row < x.column};
  }
};

/// Neighbours in shared memory, which move together.
template <real T, unsigned Count>
struct alignas(smaller<std::size_t>(Count * sizeof(T), 16)) neighbours {
  T at[Count];

  __device__ SAMEBITS_INLINE static neighbours load(const T* from) {
    return *reinterpret_cast<const neighbours*>(from);
  }
  __device__ SAMEBITS_INLINE void store(T* to) const { *reinterpret_cast<neighbours*>(to) = *this; }
};

/// For rows that are not packed. Neighbouring threads follow the smaller stride.
template <real T>
__device__ __noinline__ void stage_elements(const void* const* rows, row_format format,
                                            unsigned first_column, int log_rows, int log_columns,
                                            T* to, unsigned pitch) {
  const unsigned columns = smaller((format.width - first_column + 3) / 4 * 4, 1U << log_columns);
  log_columns = floor_log2(ceil_power_of_two(columns));
  const int log_inner = format.is_transposed ? log_rows : log_columns;
#pragma unroll 1
  for (unsigned at = threadIdx.x; at >> (log_rows + log_columns) == 0; at += block_threads) {
    const unsigned inner = at & ((1U << log_inner) - 1);
    const unsigned row = format.is_transposed ? inner : at >> log_inner;
    const unsigned column = format.is_transposed ? at >> log_inner : inner;
    const attention_input from{{rows[row], format.kind}, 0, 0, 0, 0};
    const bool exists = first_column + column < format.width;
    to[row * pitch + column] =
        exists ? from.real_at<T>((first_column + column) * format.step) : T{0};
  }
}

/// Moves a thread's share of each stage of `Rows` by `Columns`. It waits in registers between
/// `fetch` and `put`, while the block works on the stage before.
template <real T, unsigned Rows, unsigned Columns, unsigned Pitch>
class stage_mover {
 public:
  __device__ SAMEBITS_INLINE explicit stage_mover(const row_format& format) : format_(format) {}

  __device__ SAMEBITS_INLINE void fetch(const void* const* rows, unsigned first_column) {
    if (!format_.is_packed || !has_share(first_column)) return;
    const unsigned piece = (first_column + own_column()) / 4;
    if (is_narrow()) {
#pragma unroll
      for (unsigned p = 0; p < pieces; ++p) {
        const uint2 words = __ldg(static_cast<const uint2*>(rows[own_row() + p * down]) + piece);
        held_[p][0].x = words.x;
        held_[p][0].y = words.y;
      }
      return;
    }
#pragma unroll
    for (unsigned p = 0; p < pieces; ++p) {
      const auto* const from = static_cast<const uint4*>(rows[own_row() + p * down]);
#pragma unroll
      for (unsigned w = 0; w < wide_words; ++w) held_[p][w] = __ldg(from + piece * wide_words + w);
    }
  }

  /// With the arguments of the last `fetch`.
  __device__ SAMEBITS_INLINE void put(const void* const* rows, unsigned first_column, T* to) const {
    if (!format_.is_packed) {
      constexpr int log_rows = floor_log2(Rows);
      constexpr int log_columns = floor_log2(Columns);
      stage_elements(rows, format_, first_column, log_rows, log_columns, to, Pitch);
    } else if (!has_share(first_column)) {
      return;
    } else if (!is_narrow()) {
      put_as<T>(to);
    } else if constexpr (std::same_as<T, float>) {
      if (format_.kind == element_kind::half) {
        put_as<half>(to);
      } else {
        put_as<bfloat16>(to);
      }
    }
  }

 private:
  static constexpr unsigned across = Columns / 4;
  static constexpr unsigned down = block_threads / across;
  static constexpr unsigned pieces = (Rows + down - 1) / down;  ///< of four columns
  static constexpr unsigned wide_words = sizeof(T) / 4;

  __device__ SAMEBITS_INLINE static unsigned own_row() { return threadIdx.x / across; }
  __device__ SAMEBITS_INLINE static unsigned own_column() { return threadIdx.x % across * 4; }
  [[nodiscard]] __device__ SAMEBITS_INLINE bool has_share(unsigned first_column) const {
    return (Rows >= down || own_row() < Rows) && first_column + own_column() < format_.width;
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE bool is_narrow() const {
    return std::same_as<T, float> && format_.kind != element_kind::float32;
  }

  /// Only shifts take a word apart. Otherwise nvcc holds its halves in two registers, and waits for
  /// the load to fill them.
  template <class Stored>
  __device__ SAMEBITS_INLINE void put_as(T* to) const {
#pragma unroll
    for (unsigned p = 0; p < pieces; ++p) {
      neighbours<T, 4> four;
      if constexpr (real16<Stored>) {
        const std::uint32_t words[] = {opaque_bits(held_[p][0].x), opaque_bits(held_[p][0].y)};
#pragma unroll
        for (unsigned c = 0; c < 4; ++c) {
          four.at[c] =
              widened(Stored::from_bits(static_cast<std::uint16_t>(words[c / 2] >> (c % 2 * 16))));
        }
      } else {
        memcpy(&four, held_[p], sizeof four);
      }
      four.store(to + (own_row() + p * down) * Pitch + own_column());
    }
  }

  const row_format& format_;
  uint4 held_[pieces][wide_words]{};
};

/// The whole block calls `fetch(s)`, `put(s)` and `use(s)` for each stage, and fetches the next one
/// before it uses one. The last `put` is followed by a barrier, and the last `use` is not.
template <class Fetch, class Put, class Use>
__device__ SAMEBITS_INLINE void for_stages(unsigned count, const Fetch& fetch, const Put& put,
                                           const Use& use) {
#pragma unroll 1
  for (unsigned stage = 0;; ++stage) {
    if (stage != count) fetch(stage);
    if (stage != 0) use(stage - 1);
    if (stage == count) return;
    __syncthreads();
    put(stage);
    __syncthreads();
  }
}

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
