// The host's kernels for attention, beside those of matmul, and the data that describes their work.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/attention/definition.hpp>
#include <samebits/detail/ops/attention/lists.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/plan.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The elements of a row in scratch memory: whole cache lines, with room for a vector that starts
/// at its end. Their number is odd, so that rows do not compete for one set of the cache.
template <real T>
constexpr std::size_t row_room(std::size_t count) noexcept {
  constexpr std::size_t line = cache_line / sizeof(T);
  return (round_up_to(count, line) + line) | line;
}

/// A subtree of a query's runs is a row of `width` sums, which ends in its total and its peak.
template <real T>
constexpr std::size_t total_place(std::size_t width) noexcept {
  return row_room<T>(width) - 2;
}

/// A few rows times a matrix that stays where it is stored, and whose rows or columns are
/// contiguous. Each output takes `depth` fused multiply-adds, and is written in whole vectors.
template <real T>
struct thin_product {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  const T* a;
  std::size_t a_stride;
  const void* b;
  element_kind kind;
  matrix_strides b_strides;
  std::size_t ahead;  ///< bytes from an element of b to one that a later call will need
  bool continues;     ///< from `out`, and not from +0
  T* out;
  std::size_t out_stride;
};

/// For each choice among 32 bytes of elements, which word goes to each of the eight, in four bits.
/// 8 stands for none.
template <real T>
struct hole_orders {
  static constexpr std::uint32_t words = sizeof(T) / 4;
  static constexpr std::uint32_t choices = 1U << 8 / words;

  std::uint32_t closing[choices]{};
  std::uint32_t opening[choices]{};

  constexpr hole_orders() noexcept {
    for (std::uint32_t chosen = 0; chosen < choices; ++chosen) {
      for (std::uint32_t word = 0, kept = 0; word < 8; ++word) {
        const bool is_kept = (chosen >> word / words & 1) != 0;
        opening[chosen] |= (is_kept ? kept : 8) << 4 * word;
        if (is_kept) closing[chosen] |= word << 4 * kept++;
      }
    }
  }
};

template <real T>
inline constexpr hole_orders<T> orders_for_holes;

/// What one instruction set offers. kernel.inl describes them.
template <real T>
struct attention_kernels {
  void (*close_holes)(const key_list&, T*) noexcept;
  void (*open_holes)(const key_list&, T*) noexcept;
  T (*score_run)(T*, std::size_t, const T*, T) noexcept;
  T (*weigh_run)(const T*, std::size_t, T, T*) noexcept;
  void (*merge)(T*, const T*, std::size_t) noexcept;
  void (*finish)(const T*, std::size_t, T, T, T*) noexcept;
  bool (*are_finite)(const T*, std::size_t) noexcept;
  void (*add_row)(T*, const T*, std::size_t) noexcept;
  void (*differentiate)(T*, T*, const T*, std::size_t, const T*, T) noexcept;
  void (*multiply_thin)(const thin_product<T>&) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/attention/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
attention_kernels<T> active_attention_kernels() {
  SAMEBITS_DISPATCH(attend::kernels<T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
