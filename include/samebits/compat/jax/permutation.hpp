#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/compat/jax/key.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/sort/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/sort/device.cuh>
#endif

namespace samebits::SAMEBITS_DETAIL {

/// ceil(3 ln size / ln(2^32 - 1)), for a size from 2 to 2^32 - 1.
constexpr std::size_t jax_sort_rounds(std::size_t size) noexcept {
  return size <= 1625 ? 1 : size <= 2642245 ? 2 : 3;
}

/// Puts each word of a round above an index: its own place at first, and then the one there.
struct jax_sort_keys {
  const std::uint32_t* words;
  std::uint64_t* entries;
  bool is_first;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const noexcept {
    entries[i] = join_words(words[i], low_word(is_first ? i : entries[i]));
  }
};

struct jax_sorted_index {
  SAMEBITS_HOST_DEVICE std::uint32_t operator()(std::uint64_t entry) const noexcept {
    return low_word(entry);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::jax::inline SAMEBITS_ABI {

/// `permutation(key, n)`: the integers 0 to n - 1 in a random order, for n below 2^32. JAX permutes
/// an array `x` to `x[out]`. It needs about 16 bytes of scratch memory for each element.
template <any_context Context, detail::integer_output Out>
void permutation(const Context& ctx, key from, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "jax::permutation"};
  const auto to = on.view(out, "out");
  detail::checked_at_most(on.call(), "the size of out", to.size(), detail::highest<std::uint32_t>);
  detail::check_holds_indices<element_t<Out>>(on.call(), to.size());
  const std::size_t size = to.size();
  if (size == 0) return;
  const detail::scratch<std::byte> memory{on, detail::sort_bytes<std::uint64_t>(on, size)};
  auto arrays = detail::sort_arrays_at<std::uint64_t>(memory.data(), size);
  for (std::size_t round = 0; round < detail::jax_sort_rounds(size); ++round) {
    const key_pair keys = split(from);
    from = keys.first;
    const range_view words{reinterpret_cast<std::uint32_t*>(arrays.spare), size};
    write_draws(on, detail::words_of_key<std::uint32_t>(keys.second, size), words);
    run_indices(on, 0, size, detail::kernel_grain,
                detail::jax_sort_keys{words.begin(), arrays.entries, round == 0});
    radix_sort(on, arrays, size, 32, 32);
  }
  const range_view sorted{arrays.entries, size};
  write_terms(on, detail::terms_of<element_t<Out>>(sorted, detail::jax_sorted_index{}), to);
}

}  // namespace samebits::jax::inline SAMEBITS_ABI
