// The host's matrix kernels, and the plain data that describes their work.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Copies a block of a matrix, changing its format and layout. The copy is cut into panels of
/// `panel` columns, which lie `panel_stride` apart.
struct block_copy {
  const void* from;
  matrix_strides from_strides;
  void* to;
  matrix_strides to_strides;
  std::size_t rows;
  std::size_t columns;
  std::size_t panel = highest<std::size_t> / 2;
  std::size_t panel_stride = 0;
};

/// Up to one run of k, for a block of outputs. Each takes `depth` fused multiply-adds, from its
/// element of `start` or else from +0; joins `joins` subtrees, from `subtree` down; and goes to
/// `out`.
template <real T>
struct block_product {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  const T* a;
  std::size_t a_row_stride;
  std::size_t a_step;
  const T* b;
  std::size_t b_step;
  std::size_t b_panel_stride;
  const T* start;
  const T* subtree;
  std::size_t joins;
  std::size_t sums_stride;   ///< between the rows of `start` and of a subtree
  std::size_t level_stride;  ///< between subtrees
  T* out;
  std::size_t out_stride;
};

/// One row of a, times up to one run of a b whose rows are contiguous. Or one or two rows, times up
/// to `parallel_runs` of one whose columns are. The rows of `out` are padded to whole vectors.
template <real T>
struct row_product {
  std::size_t rows;
  const T* a;
  std::size_t a_stride;
  const void* b;
  matrix_strides b_strides;
  std::size_t columns;
  std::size_t depth;
  T* out;
  std::size_t out_stride;
};

/// `address + elements`, perhaps past the array's end, and hidden from the optimiser, which would
/// otherwise keep a pointer for each of many rows, and spill them.
template <class T>
SAMEBITS_INLINE T* stepped(T* address, std::size_t elements) noexcept {
  const void* const next = opaque_bits(past(address, elements * sizeof(T)));
  return const_cast<T*>(static_cast<const T*>(next));
}

/// How many runs of one output `multiply_runs` takes side by side.
inline constexpr std::size_t parallel_runs = 16;

/// What one instruction set offers.
template <real T>
struct product_kernels {
  std::size_t lanes;
  std::size_t panel;  ///< how many columns the widest kernel takes
  void (*multiply_block)(const block_product<T>&) noexcept;
  T (*multiply_runs)(const T*, const T*) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/matmul/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/matmul/copies.inl>
#include <samebits/detail/simd/each_isa.inl>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/matmul/few_rows.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
product_kernels<T> active_product_kernels() {
  SAMEBITS_DISPATCH(kernels_for_products<T>);
}

template <stored_real From, stored_real To>
void copy_block(const block_copy& job) {
  SAMEBITS_UNLESS_PREBUILT(copy_block, (From, To), job) {
    SAMEBITS_DISPATCH(copy_panels<From, To>(job));
  }
}
SAMEBITS_PREBUILD(copy_block, every<types<float, half, bfloat16>, types<float>>,
                  every<types<float>, types<half, bfloat16>>, types<types<double, double>>);

/// From elements of that kind, which are worked on as `T`.
template <real T>
void read_block(element_kind kind, const block_copy& block) {
  if constexpr (std::same_as<T, float>) {
    if (kind == element_kind::half) return copy_block<half, T>(block);
    if (kind == element_kind::bfloat16) return copy_block<bfloat16, T>(block);
  }
  copy_block<T, T>(block);
}

/// The other way. NaN must be canonical.
template <real T>
void write_block(element_kind kind, const block_copy& block) {
  if constexpr (std::same_as<T, float>) {
    if (kind == element_kind::half) return copy_block<T, half>(block);
    if (kind == element_kind::bfloat16) return copy_block<T, bfloat16>(block);
  }
  copy_block<T, T>(block);
}

template <stored_real B>
void multiply_row(const row_product<arithmetic_t<B>>& job) {
  SAMEBITS_UNLESS_PREBUILT(multiply_row, (B), job) { SAMEBITS_DISPATCH(multiply_few_rows<B>(job)); }
}
SAMEBITS_PREBUILD(multiply_row, every<types<float, double, half, bfloat16>>);

}  // namespace samebits::SAMEBITS_DETAIL
