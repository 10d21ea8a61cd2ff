// Packed matrices on cuda_grid.
#pragma once

#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/memory.cuh>
#include <samebits/detail/exec/owned_array.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/device.cuh>
#include <samebits/detail/ops/packed/definition.hpp>
#include <samebits/detail/ops/packed/few_rows.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/picks.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class B>
struct column_packer {
  unpacked_matrix<B> b;
  std::size_t pitch;
  B* packed;

  __device__ void operator()(std::size_t at) const {
    const std::size_t i = at % pitch;
    packed[at] = i < b.rows ? b.elements.data[b.elements.strides.offset(0, i, at / pitch)] : B{};
  }
};

template <class B>
owned_array<B> pack_matrix(const cuda_executor& on, const unpacked_matrix<B>& b) {
  on.check_may_wait();
  const std::size_t pitch = device_layout<B>::panel_size(b.rows);
  owned_array<B> packed = device_array<B>(on, pitch * b.columns);
  run_indices(on, 0, packed.size(), 1, column_packer<B>{b, pitch, packed.data()});
  on.synchronize();
  return packed;
}

template <class A, class B, class C>
void multiply_packed(const cuda_executor& on, matrix_product<A, B, C> product) {
  const product_shape& shape = product.shape;
  if (shape.k != 0) check_on_device(on.call(), "b", product.b.data);
  product.b.strides = {0, 1, device_layout<B>::panel_size(shape.k)};
  // More rows pay for tiles, and a very long k must be shared among blocks.
  if (shape.m > 8 || shape.runs() > 256) {
    multiply_matrices(on, product);
    return;
  }
  const auto span =
      static_cast<unsigned>(smaller(ceil_power_of_two(shape.runs()), std::size_t{widest_span}));
  launch_each(on, few_rows_kernel<A, B, C>,
              shape.batches * shape.m * divide_up(shape.n, block_chains<B> / span), product, span);
}

template <class B, class Index, class Out>
void pick_columns(const cuda_executor& on, const B* packed, std::size_t rows, const Index* index,
                  std::size_t count, const strided_matrices<Out>& out, pick_verdict verdict) {
  if (packed != nullptr) check_on_device(on.call(), "b", packed);
  run_indices(on, 0, count * rows, 1,
              column_picks<device_layout<B>, B, Index, Out>{packed, rows, index, out, verdict});
}

}  // namespace samebits::SAMEBITS_DETAIL
