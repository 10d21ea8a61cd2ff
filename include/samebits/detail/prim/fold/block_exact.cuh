// Exact sums across a block.
//
// The threads agree on a window of exponents that ends at the greatest one. Each adds its terms in
// that window as one integer, and cub::BlockReduce adds those. Terms below the window wait for
// another pass; most data needs only one.
#pragma once

#include <cstdint>
#include <type_traits>

#include <cub/block/block_reduce.cuh>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/prim/fold/exact_term.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr int no_exponent = -(1 << 30);

/// A thread's terms, each as significand * 2^exponent. A product of doubles makes two of those.
template <real T, int Terms, bool Products>
struct exact_parts {
  static constexpr int per_term = Products && sizeof(T) == 8 ? 2 : 1;
  static constexpr int count = Terms * per_term;
  static_assert(count <= 1024, "samebits: an exact block sum takes at most 1024 items a thread");

  /// A window's total has the bits of a significand, of the span and of the count, and a sign.
  static constexpr bool narrow = sizeof(T) == 4 && !Products && count <= 128;
  static constexpr int span = narrow ? 31 : 64;
  using significand = std::conditional_t<narrow, std::int32_t, std::int64_t>;
  using window = std::conditional_t<narrow, std::int64_t, __int128>;

  significand significands[count];
  int exponents[count];
  unsigned flags = 0;

  /// Takes the values `x`, or their products with `y`, and may overwrite those arrays.
  template <class... Factor>
  __device__ SAMEBITS_INLINE explicit exact_parts(T (&x)[Terms], Factor (&... y)[Terms]) noexcept {
    // One branch for all the terms, where `term_of` has one for each.
    bits_t<T> greatest = 0;
#pragma unroll
    for (int i = 0; i < Terms; ++i) {
      greatest = larger(greatest, magnitude_bits(x[i]));
      ((greatest = larger(greatest, magnitude_bits(y[i]))), ...);
    }
    if (greatest >= float_format<T>::infinity) {
#pragma unroll
      for (int i = 0; i < Terms; ++i) {
        if ((is_finite(x[i]) && ... && is_finite(y[i]))) continue;
        flags |= special_flags(x[i], y[i]...);
        x[i] = 0;
        ((y[i] = 0), ...);
      }
    }
#pragma unroll
    for (int i = 0; i < Terms; ++i) {
      const exact_term term = term_of_finite(x[i], y[i]...);
      flags |= term.flags;
      put(i * per_term, term.low, term.exponent);
      if constexpr (per_term == 2) put(i * 2 + 1, term.high, term.exponent + exact_term::part_bits);
    }
  }

  /// The greatest exponent below `limit`.
  [[nodiscard]] __device__ SAMEBITS_INLINE int top_below(int limit) const noexcept {
    int top = no_exponent;
#pragma unroll
    for (int i = 0; i < count; ++i) top = exponents[i] < limit ? larger(top, exponents[i]) : top;
    return top;
  }

  /// The sum of the parts with exponents from `base` to below `limit`, in units of 2^base.
  [[nodiscard]] __device__ SAMEBITS_INLINE window total_between(int base,
                                                                int limit) const noexcept {
    window total = 0;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const auto shift = static_cast<unsigned>(exponents[i] - base);
      if (shift >= static_cast<unsigned>(limit - base)) continue;
      if constexpr (narrow) {
        total +=
            window{significands[i]} * static_cast<std::int32_t>(1U << shift);  // one multiply-add
      } else {
        total += window{significands[i]} << (shift % span);
      }
    }
    return total;
  }

 private:
  __device__ SAMEBITS_INLINE void put(int i, std::int64_t value, int exponent) noexcept {
    significands[i] = static_cast<significand>(value);
    exponents[i] = significands[i] != 0 ? exponent : no_exponent;
  }
};

template <real T, int ThreadsX, int ThreadsY = 1, int ThreadsZ = 1>
class block_exact {
  /// A window's total is cut into pieces that a block can add in 64 bits.
  static constexpr int piece_bits = 43;

  template <int Pieces>
  struct tally {
    std::int64_t pieces[Pieces];
    int next_top;
  };

  struct survey {
    int top;
    unsigned flags;
  };

  struct join {
    __device__ SAMEBITS_INLINE survey operator()(survey a, survey b) const noexcept {
      return {larger(a.top, b.top), a.flags | b.flags};
    }

    template <int Pieces>
    __device__ SAMEBITS_INLINE tally<Pieces> operator()(tally<Pieces> a,
                                                        const tally<Pieces>& b) const noexcept {
#pragma unroll
      for (int k = 0; k < Pieces; ++k) a.pieces[k] += b.pieces[k];
      a.next_top = larger(a.next_top, b.next_top);
      return a;
    }
  };

  template <class Value>
  using reducer =
      cub::BlockReduce<Value, ThreadsX, cub::BLOCK_REDUCE_WARP_REDUCTIONS, ThreadsY, ThreadsZ>;

 public:
  struct storage {
    wide_sum<T> sum;  // only thread 0 may touch it, until a barrier
    int top;
    union {
      typename reducer<survey>::TempStorage surveys;
      typename reducer<tally<2>>::TempStorage narrow_tallies;
      typename reducer<tally<3>>::TempStorage wide_tallies;
    };
  };

  /// Starts from an empty sum. All threads call this and `add`.
  __device__ SAMEBITS_INLINE block_exact(storage& shared, int thread) noexcept
      : shared_(shared), leads_(thread == 0) {
    for (int k = thread; k < wide_sum<T>::limb_count; k += ThreadsX * ThreadsY * ThreadsZ)
      shared.sum.limbs[k] = 0;
    if (leads_) shared.sum.flags = shared.sum.deposits = 0;
  }

  template <class Parts>
  __device__ SAMEBITS_INLINE void add(const Parts& parts) {
    const survey all = reducer<survey>{shared_.surveys}.Reduce(
        survey{parts.top_below(-no_exponent), parts.flags}, join{});
    if (leads_) shared_.sum.flags |= all.flags;
    for (int top = from_leader(all.top); top != no_exponent;) {
      const int base = larger(top + 1 - Parts::span, int{wide_sum<T>::lowest});
      const auto total = block_total(parts.total_between(base, top + 1), parts.top_below(base));
      top = from_leader(total.next_top);
      if (leads_) deposit(total, base);
    }
  }

 private:
  template <class Window, int Pieces = sizeof(Window) == 8 ? 2 : 3>
  __device__ SAMEBITS_INLINE tally<Pieces> block_total(Window total, int next_top) {
    tally<Pieces> mine{{}, next_top};
#pragma unroll
    for (int k = 0; k < Pieces; ++k) {
      const auto rest = static_cast<std::int64_t>(total >> (k * piece_bits));
      mine.pieces[k] = k + 1 == Pieces ? rest : rest & ((std::int64_t{1} << piece_bits) - 1);
    }
    if constexpr (Pieces == 2) {
      return reducer<tally<2>>{shared_.narrow_tallies}.Reduce(mine, join{});
    } else {
      return reducer<tally<3>>{shared_.wide_tallies}.Reduce(mine, join{});
    }
  }

  template <int Pieces>
  __device__ SAMEBITS_INLINE void deposit(const tally<Pieces>& total, int base) noexcept {
#pragma unroll
    for (int k = 0; k < Pieces; ++k) shared_.sum.deposit(total.pieces[k], base + k * piece_bits);
    shared_.sum.count_deposits(Pieces);
  }

  __device__ SAMEBITS_INLINE int from_leader(int top) noexcept {
    if (leads_) shared_.top = top;
    __syncthreads();
    top = shared_.top;
    __syncthreads();
    return top;
  }

  storage& shared_;
  bool leads_;
};

}  // namespace samebits::SAMEBITS_DETAIL
