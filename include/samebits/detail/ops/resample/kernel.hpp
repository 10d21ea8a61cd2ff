// The host's kernel for weighted sums of rows, and the data that describes its work.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct tap {
  std::size_t source;
  T weight;
};

/// Some rows of a result. The first takes the next `taps`, and each other row takes the sources
/// after those of the row before it.
struct tap_entry {
  std::size_t taps;
  std::size_t rows;
};

/// A row is `length` adjacent elements. The same entries apply to each of `lines` sets of rows.
template <real T>
struct weighted_rows {
  const tap_entry* entries;
  std::size_t entry_count;
  const tap<T>* taps;
  const T* from;
  std::size_t from_step;
  T* to;
  std::size_t to_step;
  std::size_t length;
  std::size_t lines = 1;
  std::size_t from_line = 0;
  std::size_t to_line = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/resample/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Copies a block from `along_target` if it would fill too little of a transposed square.
template <real T>
[[gnu::noinline]] bool copied_thin(const block_copy& given) noexcept {
  const bool has_rows = given.from_strides.column == 1 && given.to_strides.column == 1;
  if (smaller(given.rows, given.columns) > 4 || (has_rows && given.columns > 4)) return false;
  const bool turns = given.rows > given.columns;
  const matrix_strides from = turns ? given.from_strides.transposed() : given.from_strides;
  const matrix_strides to = turns ? given.to_strides.transposed() : given.to_strides;
  const std::size_t length = larger(given.rows, given.columns);
  for (std::size_t i = 0; i < smaller(given.rows, given.columns); ++i) {
    const T* const source = static_cast<const T*>(given.from) + i * from.row;
    T* const target = static_cast<T*>(given.to) + i * to.row;
    const auto copy = [&](std::size_t j) { target[j * to.column] = source[j * from.column]; };
    std::size_t j = 0;
    for (; j + 4 <= length; j += 4) {
      copy(j);
      copy(j + 1);
      copy(j + 2);
      copy(j + 3);
    }
    for (; j < length; ++j) copy(j);
  }
  return true;
}

/// `read_block` and `write_block` for any strides.
template <real T>
void read_any_block(element_kind kind, const block_copy& block) {
  const block_copy turned = along_target(block);
  if (kind != element_kind_of<T> || !copied_thin<T>(turned)) read_block<T>(kind, turned);
}

template <real T>
void write_any_block(element_kind kind, const block_copy& block) {
  const block_copy turned = along_target(block);
  if (kind != element_kind_of<T> || !copied_thin<T>(turned)) write_block<T>(kind, turned);
}

template <real T>
void sum_weighted_rows(const weighted_rows<T>& job) {
  SAMEBITS_DISPATCH(resampling::sum_rows(job));
}

}  // namespace samebits::SAMEBITS_DETAIL
