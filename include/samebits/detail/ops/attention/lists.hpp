// The list of keys that a query sees, and the queries' numbers, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `count` keys, of which the first is `first` and the last is before `end`.
struct key_list {
  std::size_t first;
  std::size_t end;
  std::size_t count;
  const std::uint64_t* shown;  ///< a bit for each key of the sequence, if the list has holes

  [[nodiscard]] bool has_holes() const noexcept { return end - first != count; }

  /// Splits off the first run.
  key_list take_run() noexcept {
    const key_list all = *this;
    if (count <= run_length) {
      *this = {};
      return all;
    }
    const std::size_t run_end = all.key(all.first, run_length - 1) + 1;
    first = all.key(run_end, 0);
    count -= run_length;
    return {all.first, run_end, run_length, shown};
  }

  /// A bit for each of up to 8 keys from `j` on, of a list that has holes.
  [[nodiscard]] SAMEBITS_INLINE std::uint32_t bits_at(std::size_t j,
                                                      std::size_t keys) const noexcept {
    std::uint16_t two = 0;
    std::memcpy(&two, reinterpret_cast<const unsigned char*>(shown) + j / 8, sizeof two);
    return std::uint32_t{two} >> j % 8 & ((1U << smaller(keys, end - j)) - 1);
  }

  /// Calls `use` on each span of consecutive keys.
  template <class Use>
  void for_each_span(const Use& use) const {
    for (std::size_t j = first; j < end;) {
      key_span span{j, has_holes() ? j : end};
      while (span.end < end && bits_at(span.end, 1) != 0) ++span.end;
      if (span.end != j) use(span);
      j = span.end + 1;
    }
  }

 private:
  /// The key that has `n` before it, from `j` on.
  [[nodiscard]] std::size_t key(std::size_t j, std::size_t n) const noexcept {
    if (!has_holes()) return j + n;
    std::size_t word = j / 64;
    std::uint64_t bits = shown[word] >> j % 64 << j % 64;
    for (std::size_t here = 0; (here = static_cast<std::size_t>(__builtin_popcountll(bits))) <= n;
         n -= here) {
      bits = shown[++word];
    }
    for (; n != 0; --n) bits &= bits - 1;
    return word * 64 + static_cast<std::size_t>(__builtin_ctzll(bits));
  }
};

/// The least span that holds all the lists.
inline key_span span_around(const key_list* lists, std::size_t count) noexcept {
  key_span all{highest<std::size_t>, 0};
  for (std::size_t r = 0; r < count; ++r) {
    if (lists[r].count == 0) continue;
    all = {smaller(all.first, lists[r].first), larger(all.end, lists[r].end)};
  }
  return {smaller(all.first, all.end), all.end};
}

/// A bit for each of up to 64 elements, which is clear for the `hiding` patterns from `least` on.
template <class Bits>
std::uint64_t shown_by(const attention_input& x, std::size_t at, std::size_t count, Bits least,
                       Bits hiding) noexcept {
  Bits elements[64]{};
  const auto* const from = static_cast<const unsigned char*>(x.data) + at * sizeof(Bits);
  if (x.column == 1 && count == 64) {
    std::memcpy(elements, from, sizeof elements);
  } else {
    for (std::size_t j = 0; j < count; ++j) {
      std::memcpy(&elements[j], from + j * x.column * sizeof(Bits), sizeof(Bits));
    }
  }
  std::uint8_t flags[64];
  for (std::size_t j = 0; j < 64; ++j) flags[j] = static_cast<Bits>(elements[j] - least) >= hiding;
  std::uint64_t word = 0;
  for (std::size_t j = 0; j < 64; j += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + j, sizeof eight);
    word |= eight * 0x0102040810204080 >> 56 << j;
  }
  return word;
}

/// `attention_layout::shows` for keys [64 word, 64 word + 64), some of which are in `span`.
[[gnu::noinline]] inline std::uint64_t shown_word(const attention_layout& job, std::size_t b,
                                                  std::size_t h, std::size_t i, key_span span,
                                                  std::size_t word) noexcept {
  const std::size_t j = larger(64 * word, span.first);
  const std::size_t count = smaller(64 * word + 64, span.end) - j;
  std::uint64_t bits = ~std::uint64_t{0} >> (64 - count);
  if (job.mask.is_given()) {
    bits &= shown_by<std::uint8_t>(job.mask, job.mask.offset(b, h, i, j), count, 0, 1);
  }
  const attention_input& bias = job.bias;
  const std::size_t at = bias.offset(b, h, i, j);
  if (bias.kind == element_kind::float64) {
    bits &= shown_by<std::uint64_t>(bias, at, count, attention_layout::lowest_bits<double>(), 2);
  } else if (bias.kind == element_kind::float32) {
    bits &= shown_by<std::uint32_t>(bias, at, count, attention_layout::lowest_bits<float>(), 2);
  } else if (bias.is_given()) {
    const std::uint16_t least = bias.kind == element_kind::half
                                    ? attention_layout::lowest_bits<half>()
                                    : attention_layout::lowest_bits<bfloat16>();
    bits &= shown_by<std::uint16_t>(bias, at, count, least, 2);
  }
  return bits << j % 64;
}

/// How many words the bits of one list take, with one for `bits_at` to read into.
inline std::size_t list_words(const attention_layout& job) noexcept {
  return job.has_masks() ? divide_up(job.keys, 64) + 1 : 0;
}

inline key_list list_of(const attention_layout& job, std::size_t b, std::size_t h, std::size_t i,
                        std::uint64_t* words) noexcept {
  const key_span span = job.span_of(b, i);
  if (!job.has_masks()) return {span.first, span.end, span.end - span.first, nullptr};
  key_list list{0, 0, 0, words};
  for (std::size_t word = span.first / 64; 64 * word < span.end; ++word) {
    const std::uint64_t bits = words[word] = shown_word(job, b, h, i, span, word);
    if (bits == 0) continue;
    if (list.count == 0) list.first = 64 * word + static_cast<std::size_t>(__builtin_ctzll(bits));
    list.end = 64 * word + static_cast<std::size_t>(floor_log2(bits)) + 1;
    list.count += static_cast<std::size_t>(__builtin_popcountll(bits));
  }
  return list;
}

/// Numbers the queries of each head that see any key.
class query_numbers {
 public:
  query_numbers(const executor& on, const attention_layout& job, bool are_needed)
      : heads_(job.heads),
        stride_(job.queries + 2),
        numbers_(on, are_needed ? job.batches * job.heads * stride_ : 0) {
    const std::size_t count = numbers_.size() / stride_;
    const bool is_shared =
        job.has_masks() && on.chunk_size(numbers_.size(), 1024) < numbers_.size();
    on.for_chunks(count, is_shared ? 1 : count, [&](std::size_t first, std::size_t size) {
      for (std::size_t at = first; at < first + size; ++at) fill(job, at / heads_, at % heads_);
    });
  }

  /// For each query of a head, and for their end, how many come before it.
  [[nodiscard]] const std::uint32_t* of(std::size_t b, std::size_t h) const noexcept {
    return numbers_.data() + (b * heads_ + h) * stride_;
  }

  /// For dropout.
  [[nodiscard]] std::size_t position(std::size_t b, std::size_t h, std::size_t i) const noexcept {
    return std::size_t{of(b, h)[stride_ - 1]} + of(b, h)[i];
  }

 private:
  [[gnu::noinline]] void fill(const attention_layout& job, std::size_t b,
                              std::size_t h) const noexcept {
    std::uint32_t* const numbers = numbers_.data() + (b * heads_ + h) * stride_;
    numbers[0] = 0;
    for (std::size_t i = 0; i < job.queries; ++i) {
      const key_span span = job.span_of(b, i);
      bool sees = !job.has_masks() && span.end != 0;
      for (std::size_t word = span.first / 64; !sees && 64 * word < span.end; ++word) {
        sees = shown_word(job, b, h, i, span, word) != 0;
      }
      if (sees && numbers[i] == 0 && job.streams.is_given()) {
        numbers[stride_ - 1] = static_cast<std::uint32_t>(job.first_position(b, h, i));
      }
      numbers[i + 1] = numbers[i] + (sees ? 1 : 0);
    }
  }

  std::size_t heads_;
  std::size_t stride_;
  scratch<std::uint32_t> numbers_;
};

}  // namespace samebits::SAMEBITS_DETAIL
