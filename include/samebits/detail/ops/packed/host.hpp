// Packed matrices on a host schedule.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/owned_array.hpp>
#include <samebits/detail/ops/matmul/host.hpp>
#include <samebits/detail/ops/packed/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class B>
owned_array<B> pack_matrix(const executor& /*on*/, const unpacked_matrix<B>& b) {
  const std::size_t size = b.rows * b.columns;
  owned_array<B> packed{::operator new(size * sizeof(B)), size,
                        [](void* block) noexcept { ::operator delete(block); }};
  for (std::size_t j = 0; j < b.columns; ++j) {
    for (std::size_t i = 0; i < b.rows; ++i)
      packed.data()[j * b.rows + i] = b.elements.data[b.elements.strides.offset(0, i, j)];
  }
  return packed;
}

template <class A, class B, class C>
void multiply_packed(const executor& on, matrix_product<A, B, C> product) {
  product.b.strides = {0, 1, product.shape.k};
  multiply_matrices(on, product);
}

template <class B, class Index, class Out>
void pick_columns(const executor& /*on*/, const B* packed, std::size_t rows, const Index* index,
                  std::size_t count, const strided_matrices<Out>& out, pick_verdict verdict) {
  const column_picks<panel_layout<1, 1>, B, Index, Out> job{packed, rows, index, out, verdict};
  for (std::size_t i = 0; i < count * rows; ++i) job(i);
}

}  // namespace samebits::SAMEBITS_DETAIL
