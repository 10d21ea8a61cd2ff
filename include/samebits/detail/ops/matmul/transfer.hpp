// Moves a block between a caller's array and scratch memory, in whichever way vectors can.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/prim/stored_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The same copy, with the target's neighbours in its rows. Rows that adjoin become one.
inline block_copy along_target(block_copy block) noexcept {
  if (block.columns == 1) block.from_strides.column = block.to_strides.column = 0;
  if (block.columns == 1 || (block.to_strides.row == 1 && block.to_strides.column != 1)) {
    block = {block.from,    block.from_strides.transposed(),
             block.to,      block.to_strides.transposed(),
             block.columns, block.rows};
  }
  if (block.from_strides.row == block.columns * block.from_strides.column &&
      block.to_strides.row == block.columns * block.to_strides.column) {
    block.columns *= block.rows;
    block.rows = 1;
  }
  return block;
}

/// Reads the block that starts at element `at` of `x`.
template <real T>
[[gnu::noinline]] void transfer_block(const stored_input& x, std::size_t at, matrix_strides strides,
                                      T* held, matrix_strides held_strides, std::size_t rows,
                                      std::size_t columns) {
  read_block<T>(x.kind,
                along_target({address_of(x, at), strides, held, held_strides, rows, columns}));
}

/// Writes it. NaN must be canonical.
template <real T>
[[gnu::noinline]] void transfer_block(const stored_output& x, std::size_t at,
                                      matrix_strides strides, T* held, matrix_strides held_strides,
                                      std::size_t rows, std::size_t columns) {
  write_block<T>(x.kind,
                 along_target({held, held_strides, address_of(x, at), strides, rows, columns}));
}

}  // namespace samebits::SAMEBITS_DETAIL
