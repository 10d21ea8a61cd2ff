#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/compat/jax/key.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/jax/sort.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/ops/frameworks/jax/sort.cuh>
#endif

namespace samebits::SAMEBITS_DETAIL {

/// ceil(3 ln size / ln(2^32 - 1)), for a size from 2 to 2^32 - 1.
constexpr std::size_t jax_sort_rounds(std::size_t size) noexcept {
  return size <= 1625 ? 1 : size <= 2642245 ? 2 : 3;
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::jax::inline SAMEBITS_ABI {

/// `permutation(key, n)`: the integers 0 to n - 1 in a random order, for n below 2^32. JAX permutes
/// an array `x` to `x[out]`. It needs 16 bytes of scratch memory for each element.
template <any_context Context, detail::integer_output Out>
void permutation(const Context& ctx, key from, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "jax::permutation"};
  const auto to = on.view(out, "out");
  detail::checked_at_most(on.call(), "the size of out", to.size(), detail::highest<std::uint32_t>);
  detail::check_holds_indices<element_t<Out>>(on.call(), to.size());
  if (to.size() == 0) return;
  std::vector<detail::jax_words<std::uint32_t>> rounds;
  while (rounds.size() < detail::jax_sort_rounds(to.size())) {
    const key_pair keys = split(from);
    from = keys.first;
    rounds.push_back(detail::words_of_key<std::uint32_t>(keys.second, to.size()));
  }
  write_sorted_indices(on, rounds, to);
}

}  // namespace samebits::jax::inline SAMEBITS_ABI
