// The two Fisher-Yates shuffles that the frameworks use. Each swap depends on those before it, so
// they run on the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Range>
concept swappable_range = indexed_range<Range> && std::indirectly_swappable<begin_t<Range>>;

template <class Iterator>
void swap_elements(const range_view<Iterator>& x, std::size_t i, std::size_t j) {
  using step = std::iter_difference_t<Iterator>;
  if (i != j) {
    std::ranges::iter_swap(x.begin() + static_cast<step>(i), x.begin() + static_cast<step>(j));
  }
}

/// Writes 0, 1, 2, ...
template <class Out>
void write_indices(const char* call, const range_view<Out>& out) {
  using index = std::iter_value_t<Out>;
  check_holds_indices<index>(call, out.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<index>(i);
}

/// For i from 0 to n - 2, swaps element i with element i + word i mod min(window, n - i).
template <class Words, class Iterator>
void shuffle_forward(const Words& source, const range_view<Iterator>& x,
                     std::size_t window = highest<std::size_t>) {
  std::uint32_t steps[draw_tile];
  for (std::size_t first = 0; first + 1 < x.size(); first += draw_tile) {
    const std::size_t count = smaller(draw_tile, x.size() - 1 - first);
    source.many(first, count, bytes_at(steps));
    // Dividing first leaves a short loop of swaps, whose cache misses overlap.
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t choices = smaller(window, x.size() - first - i);
      if (choices <= highest<std::uint32_t>) steps[i] %= static_cast<std::uint32_t>(choices);
    }
    for (std::size_t i = 0; i < count; ++i) swap_elements(x, first + i, first + i + steps[i]);
  }
}

/// For i from n - 1 down to 1, swaps element i with the first `candidate(i)` that is at most i.
template <class Iterator, class Candidate>
void shuffle_backward(const range_view<Iterator>& x, const Candidate& candidate) {
  std::size_t partners[draw_tile];
  for (std::size_t left = x.size(); left > 1;) {
    const std::size_t count = smaller(draw_tile, left - 1);
    // Up to half are rejected, which a branch could not predict.
    for (std::size_t i = 0; i < count;) {
      const std::size_t most = left - 1 - i;
      partners[i] = candidate(most);
      i += partners[i] <= most ? 1U : 0U;
    }
    for (std::size_t i = 0; i < count; ++i) swap_elements(x, --left, partners[i]);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
