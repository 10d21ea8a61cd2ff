// dropout on cuda_grid.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/dropout/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each thread takes the elements whose mask one of the `blocks` engine blocks holds.
template <engine Engine, real T, class Terms, class Out>
__global__ void __launch_bounds__(block_threads)
    dropout_kernel(rng<Engine> stream, dropout_plan<T> plan, std::uint64_t offset,
                   std::size_t count, std::size_t blocks, Terms x, Out out) {
  using stored = typename Terms::value_type;
  constexpr std::size_t per_block = words_per_block<std::uint16_t, Engine>;
  for (std::size_t b = grid_thread(); b < blocks; b += grid_threads()) {
    const std::size_t first = b * per_block - offset % per_block;  // wraps if it is before `out`
    const typename Engine::counter_type block = stream.block(offset / per_block + b);
    const auto apply = [&](std::size_t k, stored value) {
      return drop_one(value, sample_one(plan.dropped, block, k, stream, offset + first + k),
                      plan.scale);
    };
    if constexpr (are_stored<Terms> && std::same_as<Out, stored*>) {
      if (first < count && count - first >= per_block &&
          suits_words<stored, per_block>(x.data + first) &&
          suits_words<stored, per_block>(out + first)) {
        stored elements[per_block];
        load_words(x.data + first, elements);
#pragma unroll
        for (std::size_t k = 0; k < per_block; ++k) elements[k] = apply(k, elements[k]);
        store_words(elements, out + first);
        continue;
      }
    }
    for (std::size_t k = 0; k < per_block; ++k) {
      if (first + k < count) {
        assign(out, first + k, std::iter_value_t<Out>(apply(k, device_term(x, first + k))));
      }
    }
  }
}

template <engine Engine, real T, class Terms, class Out>
void write_dropout(const cuda_executor& on, const rng<Engine>& stream, const dropout_plan<T>& plan,
                   std::uint64_t offset, const Terms& x, const range_view<Out>& out) {
  if (out.size() == 0) return;
  constexpr std::size_t per_block = words_per_block<std::uint16_t, Engine>;
  const std::size_t blocks = divide_up(offset % per_block + out.size(), per_block);
  on.launch(dropout_kernel<Engine, T, Terms, unaliased<Out>>, blocks_for(blocks), stream, plan,
            offset, out.size(), blocks, x, out.begin());
}

}  // namespace samebits::SAMEBITS_DETAIL
