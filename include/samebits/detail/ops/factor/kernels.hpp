// The host's kernels for factorizations, beside those of matmul, and the data of their work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What is done with a row once its chains are complete.
enum class row_ending : std::uint8_t { unfinished, unit, divide, root };

/// c = c - a b, as a chain of fused multiply-adds for each cell. If rows are finished, those of c
/// follow those of b, each joins b in its turn, and a goes on to its diagonal. Steps may go back.
template <real T>
struct elimination {
  std::size_t rows;
  std::size_t columns;  ///< whole vectors, unless the rows stay unfinished; b always has them
  std::size_t depth;
  const T* a;
  std::size_t a_row;
  std::size_t a_step;
  const T* b;
  std::size_t b_step;
  T* c;
  std::size_t c_step;
  row_ending ending = row_ending::unfinished;
  bool is_symmetric = false;  ///< cells of c below its diagonal do not matter
};

/// The reflectors of `count` columns, applied one by one to the rest of their panel. It leaves r's
/// part of the panel on and above the diagonal, and nothing of use below.
template <real T>
struct panel_reflection {
  std::size_t rows;
  std::size_t count;
  T* panel;
  std::size_t pitch;
  T* v;  ///< a row for each reflector, with room for a vector after it
  std::size_t v_stride;
  T* weights;
};

template <real T>
struct factor_kernels {
  product_kernels<T> product;
  void (*eliminate)(const elimination<T>&) noexcept;
  void (*eliminate_column)(const elimination<T>&) noexcept;
  void (*reflect_panel)(const panel_reflection<T>&) noexcept;
  reflector<T> (*make_reflector)(T*, std::size_t) noexcept;
  T (*multiply_pair)(const T*, const T*, std::size_t) noexcept;
  void (*make_canonical)(T*, std::size_t) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/factor/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
factor_kernels<T> active_factor_kernels() {
  SAMEBITS_DISPATCH(factoring::kernels<T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
