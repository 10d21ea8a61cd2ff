// Dropout on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/dropout/definition.hpp>
#include <samebits/detail/ops/generate/host.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void drop_all(const T* x, const bits_t<T>* dropped, T scale, std::size_t count, T* out) {
  SAMEBITS_DISPATCH(sampling::drop_all(x, dropped, scale, count, out));
}

template <engine Engine, real T, class Terms, class Out>
void write_dropout(const executor& on, const rng<Engine>& stream, const dropout_plan<T>& plan,
                   std::uint64_t offset, const Terms& x, const range_view<Out>& out) {
  const auto tile = [&](std::size_t first, std::size_t count) {
    alignas(cache_line) bits_t<T> dropped[stack_tile];
    sample_tiles(stream, plan.dropped, offset + first, range_view{&dropped[0], count});
    if constexpr (are_stored<Terms> && std::same_as<Out, T*>) {
      drop_all(x.data + first, dropped, plan.scale, count, out.begin() + first);
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        out[first + i] =
            std::iter_value_t<Out>(drop_one(term_at(x, first + i), dropped[i], plan.scale));
      }
    }
  };
  on.for_chunks(out.size(), on.output_chunk_size(out, kernel_grain),
                [&](std::size_t first, std::size_t count) {
                  for (std::size_t i = first; i < first + count;) {
                    const std::size_t size = smaller<std::size_t>(
                        stack_tile - (offset + i) % stack_tile, first + count - i);
                    tile(i, size);
                    i += size;
                  }
                });
}

}  // namespace samebits::SAMEBITS_DETAIL
