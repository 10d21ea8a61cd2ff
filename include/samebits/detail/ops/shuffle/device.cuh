// shuffle, and generate from a permutation, on cuda_grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/random/permutation.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Out>
__global__ void __launch_bounds__(block_threads)
    order_kernel(const __grid_constant__ permutation order, std::uint64_t offset, std::size_t count,
                 Out out) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    assign(out, i, static_cast<std::iter_value_t<Out>>(order[offset + i]));
  }
}

template <class In, class Out>
__global__ void __launch_bounds__(block_threads)
    gather_kernel(const __grid_constant__ permutation order, In x, Out out) {
  for (std::size_t i = grid_thread(); i < order.size(); i += grid_threads()) {
    assign(out, i, device_element(x, order[i]));
  }
}

template <class Out>
void write_order(const cuda_executor& on, const permutation& order, std::uint64_t offset,
                 const range_view<Out>& out) {
  if (out.size() == 0) return;
  on.launch(order_kernel<unaliased<Out>>, blocks_for(out.size()), order, offset, out.size(),
            out.begin());
}

template <class In, class Out>
void gather_in_order(const cuda_executor& on, const permutation& order, const range_view<In>& x,
                     const range_view<Out>& out) {
  if (out.size() == 0) return;
  on.launch(gather_kernel<unaliased<In>, unaliased<Out>>, blocks_for(out.size()), order, x.begin(),
            out.begin());
}

template <class Iterator>
void put_in_order(const cuda_executor& on, const permutation& order,
                  const range_view<Iterator>& x) {
  using value = std::iter_value_t<Iterator>;
  static_assert(std::is_trivially_destructible_v<value>,
                "samebits: on the GPU, shuffling in place needs plain elements; shuffle into a "
                "second range");
  const scratch<value> memory{on, x.size()};
  const range_view held{memory.data(), x.size()};
  write_terms(on, terms_of<value>(x), held);
  gather_in_order(on, order, read_only(held), x);
}

}  // namespace samebits::SAMEBITS_DETAIL
