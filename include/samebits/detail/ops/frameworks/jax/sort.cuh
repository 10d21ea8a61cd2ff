// The stable sort behind jax.random.permutation, on cuda_grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

#include <cub/device/device_radix_sort.cuh>

#include <samebits/core/range.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct index_writer {
  std::uint32_t* out;

  __device__ void operator()(std::size_t i) const { out[i] = static_cast<std::uint32_t>(i); }
};

template <class Out>
void write_sorted_indices(const cuda_executor& on,
                          const std::vector<jax_words<std::uint32_t>>& rounds,
                          const range_view<Out>& out) {
  using word = std::enable_if_t<sizeof(Out) != 0, std::uint32_t>;  // so that CUB is built on use
  const std::size_t size = out.size();
  cub::DoubleBuffer<word> keys;
  cub::DoubleBuffer<word> indices;
  std::size_t bytes = 0;
  const auto sort = [&](void* spare) {
    check_cuda(on.call(), "sorting",
               cub::DeviceRadixSort::SortPairs(spare, bytes, keys, indices, static_cast<word>(size),
                                               0, 32, on.stream()));
  };
  sort(nullptr);  // sets `bytes`
  const scratch<word> memory{on, 4 * size + divide_up(bytes, sizeof(word))};
  keys = {memory.data(), memory.data() + size};
  indices = {memory.data() + 2 * size, memory.data() + 3 * size};
  run_indices(on, 0, size, 1, index_writer{indices.Current()});
  for (const jax_words<word>& round : rounds) {
    write_draws(on, round, range_view{keys.Current(), size});
    sort(memory.data() + 4 * size);
  }
  write_terms(on, terms_of<std::iter_value_t<Out>>(range_view{indices.Current(), size}), out);
}

}  // namespace samebits::SAMEBITS_DETAIL
