// NumPy's two ways to draw a bounded integer. Both reject some draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A draw masked to the bit length of `most`, which is not 0. It is rejected if it is greater.
template <class Source>
SAMEBITS_INLINE std::uint64_t masked_draw(Source& source, std::uint64_t most) {
  const std::uint64_t mask = highest<std::uint64_t> >> (63 - floor_log2(most));
  return (most <= highest<std::uint32_t> ? source.next32() : source.next64()) & mask;
}

template <class Source, class X>
void numpy_shuffle(Source& source, X& x) {
  shuffle_backward(host_view(x), [&](std::size_t most) { return masked_draw(source, most); });
}

/// Lemire's method ("Fast random integer generation in an interval", 2019): the high half of
/// word * size, unless the low half is below 2^bits mod size.
template <class Word>
class lemire_range {
 public:
  explicit lemire_range(integer_span range) noexcept
      : first_(range.first),
        size_(static_cast<Word>(range.span + 1)),
        threshold_(size_ == 0 ? 0 : (Word{0} - size_) % size_) {}

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool accepts(Word word) const noexcept {
    return word * size_ >= threshold_;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t one(Word word) const noexcept {
    return first_ + (size_ == 0 ? word : multiply_wide(word, size_).high);
  }

 private:
  std::uint64_t first_;
  Word size_;  // 0 stands for 2^bits
  Word threshold_;
};

/// Tries as many words as `out` has elements, puts the values of those that are accepted at its
/// front, and returns how many there are.
template <class Source, class Word, class Out>
std::size_t write_accepted(const executor& on, const Source& source, lemire_range<Word> range,
                           const range_view<Out>& out) {
  const std::size_t chunk = larger(on.output_chunk_size(out, kernel_grain), Source::group);
  const scratch<std::size_t> ends{on, divide_up(out.size(), chunk)};
  on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
    const lemire_range<Word> local = range;  // which the stores cannot change
    alignas(cache_line) Word tile[draw_tile];
    std::size_t end = first;
    for (std::size_t done = 0; done < count; done += draw_tile) {
      const std::size_t tried = smaller(draw_tile, count - done);
      source.many(first + done, tried, bytes_at(tile));
      for (std::size_t i = 0; i < tried; ++i) {
        out[end] = static_cast<std::iter_value_t<Out>>(local.one(tile[i]));
        end += local.accepts(tile[i]) ? 1U : 0U;
      }
    }
    ends[first / chunk] = end;
  });
  std::size_t kept = 0;
  for (std::size_t task = 0; task < ends.size(); ++task) {
    if (kept == task * chunk) {
      kept = ends[task];
    } else {
      for (std::size_t i = task * chunk; i < ends[task]; ++i) out[kept++] = out[i];
    }
  }
  return kept;
}

}  // namespace samebits::SAMEBITS_DETAIL
