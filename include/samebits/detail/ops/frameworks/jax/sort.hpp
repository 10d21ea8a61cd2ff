// The stable sort behind jax.random.permutation, on the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Moves `size` items to `to`, in stable order of their byte at bit `shift`.
inline void sort_by_byte(const executor& on, const std::uint64_t* from, std::size_t size, int shift,
                         std::uint64_t* to) {
  constexpr std::size_t digits = 256;
  const std::size_t chunk = larger(on.chunk_size(size, kernel_grain), digits);
  std::vector<std::uint32_t> places(divide_up(size, chunk) * digits);  // by task, then digit
  on.for_chunks(size, chunk, [&](std::size_t first, std::size_t count) {
    std::uint32_t* const counts = &places[first / chunk * digits];
    for (std::size_t i = first; i < first + count; ++i) ++counts[(from[i] >> shift) % digits];
  });
  std::uint32_t total = 0;
  for (std::size_t digit = 0; digit < digits; ++digit) {
    for (std::size_t i = digit; i < places.size(); i += digits) {
      total += std::exchange(places[i], total);
    }
  }
  on.for_chunks(size, chunk, [&](std::size_t first, std::size_t count) {
    std::uint32_t next[digits];
    std::copy_n(&places[first / chunk * digits], digits, next);
    for (std::size_t i = first; i < first + count; ++i) {
      to[next[(from[i] >> shift) % digits]++] = from[i];
    }
  });
}

/// Writes 0, 1, 2, ... after sorting them stably by the words of each round in turn.
template <class Out>
void write_sorted_indices(const executor& on, const std::vector<jax_words<std::uint32_t>>& rounds,
                          const range_view<Out>& out) {
  const std::size_t size = out.size();
  const std::size_t chunk = on.chunk_size(size, kernel_grain);
  const auto memory = std::make_unique_for_overwrite<std::uint64_t[]>(2 * size);
  std::uint64_t* const items = memory.get();  // a word above an index
  for (const jax_words<std::uint32_t>& round : rounds) {
    on.for_chunks(size, chunk, [&](std::size_t first, std::size_t count) {
      std::uint32_t tile[draw_tile];
      for (std::size_t start = first; start < first + count; start += draw_tile) {
        const std::size_t length = smaller(draw_tile, first + count - start);
        round.many(start, length, bytes_at(tile));
        for (std::size_t i = start; i < start + length; ++i) {
          items[i] = join_words(tile[i - start], low_word(&round == rounds.data() ? i : items[i]));
        }
      }
    });
    for (int shift = 32; shift < 64; shift += 16) {
      sort_by_byte(on, items, size, shift, items + size);
      sort_by_byte(on, items + size, size, shift + 8, items);
    }
  }
  on.for_chunks(size, chunk, [&](std::size_t first, std::size_t count) {
    for (std::size_t i = first; i < first + count; ++i) {
      out[i] = static_cast<std::iter_value_t<Out>>(low_word(items[i]));
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
