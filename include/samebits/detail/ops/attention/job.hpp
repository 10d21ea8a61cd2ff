// A call of attention or of its gradient as plain data, for the host and the device.
//
// A back end gives `run_attention(on, job)` for both jobs. The sizes and the strides have been
// checked, and the outputs are apart from all else. It first checks the lengths and the page table
// by `attention_rule`, and writes nothing if that is broken. Any size but `key_heads` may be 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The most queries or keys, and the greatest size of an offset.
inline constexpr std::int64_t most_positions = highest<std::int32_t>;

/// A window that hides nothing.
inline constexpr std::int64_t no_window = 4 * most_positions;

/// A tensor of four axes, with strides in elements. A broadcast axis has stride 0.
template <class Void>
struct attention_array : stored_array<Void> {
  std::size_t batch;
  std::size_t head;
  std::size_t row;
  std::size_t column;

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t offset(std::size_t b, std::size_t h = 0,
                                                        std::size_t i = 0,
                                                        std::size_t j = 0) const noexcept {
    return b * batch + h * head + i * row + j * column;
  }
};

using attention_input = attention_array<const void>;
using attention_output = attention_array<void>;

/// One query of the call.
struct query_place {
  std::size_t b;
  std::size_t h;
  std::size_t i;
};

/// Keys [first, end). It is empty only as [0, 0).
struct key_span {
  std::size_t first;
  std::size_t end;
};

/// All of the inputs that has no arithmetic type. Below, b is a sequence, h a head of the queries,
/// i a query and j a key.
struct attention_layout {
  std::size_t batches;
  std::size_t heads;
  std::size_t key_heads;
  std::size_t queries;
  std::size_t keys;  ///< with a page table, as many as its rows have room for
  std::size_t width;
  std::size_t value_width;

  attention_input q;
  attention_input k;  ///< with a page table, its `batch` is between pages, as is v's
  attention_input v;
  attention_input mask;
  attention_input bias;
  attention_input query_lengths;
  attention_input key_lengths;
  attention_input pages;    ///< a sequence's pages are `head` apart
  attention_input streams;  ///< given only if there is dropout
  std::size_t page_size;
  std::size_t page_count;

  bool causal;
  bool has_offset;
  std::int64_t offset;
  std::int64_t window;
  method_sampler<bernoulli_method<std::uint32_t>> dropped;

  /// How many heads of the queries share one of the keys: head h uses h / group().
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t group() const noexcept {
    return heads / key_heads;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t queries_of(std::size_t b) const noexcept {
    return length_of(query_lengths, b, queries);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t keys_of(std::size_t b) const noexcept {
    return length_of(key_lengths, b, keys);
  }

  /// The keys that the lengths, the causal limit and a window of `reach` leave to a query. Among a
  /// sequence's queries that have any, neither end falls as i grows.
  [[nodiscard]] SAMEBITS_HOST_DEVICE key_span span_of(std::size_t b, std::size_t i,
                                                      std::int64_t reach) const noexcept {
    const auto query = static_cast<std::int64_t>(i);
    const auto query_count = static_cast<std::int64_t>(queries_of(b));
    const auto key_count = static_cast<std::int64_t>(keys_of(b));
    const std::int64_t own = query + (has_offset ? offset : key_count - query_count);
    const std::int64_t first = larger<std::int64_t>(own - reach + 1, 0);
    const std::int64_t end = smaller(own + (causal ? 1 : reach), key_count);
    if (query >= query_count || first >= end) return {0, 0};
    return {static_cast<std::size_t>(first), static_cast<std::size_t>(end)};
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE key_span span_of(std::size_t b, std::size_t i) const noexcept {
    return span_of(b, i, window);
  }

  /// Without them, a query sees all of its span.
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_masks() const noexcept {
    return mask.is_given() || bias.is_given();
  }

  /// Whether the mask and the bias let a query see a key of its span.
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool shows(std::size_t b, std::size_t h, std::size_t i,
                                                std::size_t j) const noexcept {
    if (mask.is_given() && mask.element<std::uint8_t>(mask.offset(b, h, i, j)) == 0) return false;
    if (!bias.is_given()) return true;
    const std::size_t at = bias.offset(b, h, i, j);
    if (bias.kind == element_kind::float32) return !hides(bias.element<float>(at));
    if (bias.kind == element_kind::float64) return !hides(bias.element<double>(at));
    return bias.kind == element_kind::half ? !hides(bias.element<half>(at))
                                           : !hides(bias.element<bfloat16>(at));
  }

  /// Where key j's row starts in `k` or `v`.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t key_offset(const attention_input& cache,
                                                            std::size_t b, std::size_t key_head,
                                                            std::size_t j) const noexcept {
    if (!pages.is_given()) return cache.offset(b, key_head, j);
    const auto page = static_cast<std::size_t>(pages.integer_at(pages.offset(b, j / page_size)));
    return cache.offset(page, key_head, j % page_size);
  }

  /// Dropout's position for the first query i of a head that sees any key. Each later query that
  /// sees one has the next position.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t first_position(std::size_t b, std::size_t h,
                                                                std::size_t i) const noexcept {
    if (!causal) return 0;
    const std::size_t end = span_of(b, i, no_window).end;
    std::size_t shown = end;
    for (std::size_t j = 0; has_masks() && j < end; ++j) shown -= shows(b, h, i, j) ? 0 : 1;
    return shown - 1;
  }

  /// The key with number n in a query's list is dropped if `dropped(stream_of(b, h),
  /// draw_of(position, n))` is 1.
  [[nodiscard]] SAMEBITS_HOST_DEVICE rng<> stream_of(std::size_t b, std::size_t h) const noexcept {
    return streams.element<rng<>>(streams.offset(b)).child(h);
  }

  SAMEBITS_HOST_DEVICE static std::uint64_t draw_of(std::size_t position, std::size_t n) noexcept {
    return (std::uint64_t{position} << 32) + n;
  }

  /// The bits of the lowest finite `Stored`. The next pattern is minus infinity.
  template <stored_real Stored>
  SAMEBITS_HOST_DEVICE static constexpr bits_t<Stored> lowest_bits() noexcept {
    if constexpr (real16<Stored>) {
      return Stored::format::sign + Stored::format::infinity - 1;
    } else {
      return float_format<Stored>::sign + float_format<Stored>::infinity - 1;
    }
  }

  template <stored_real Stored>
  SAMEBITS_HOST_DEVICE static bool hides(Stored bias) noexcept {
    using bits = bits_t<Stored>;
    return static_cast<bits>(opaque_bits(__builtin_bit_cast(bits, bias)) - lowest_bits<Stored>()) <
           2;
  }

  SAMEBITS_HOST_DEVICE static std::size_t length_of(const attention_input& lengths, std::size_t b,
                                                    std::size_t most) noexcept {
    return lengths.is_given() ? static_cast<std::size_t>(lengths.integer_at(lengths.offset(b)))
                              : most;
  }
};

/// The arithmetic is in `T`. For `float`, each array may also hold 16-bit floats.
template <real T>
struct attention_inputs : attention_layout {
  T scale;
  T kept_scale;  ///< 1 / (1 - rate), and 1 at a rate of 1
};

template <real T>
struct attention_job : attention_inputs<T> {
  attention_output out;
};

/// It has no page table.
template <real T>
struct attention_gradient_job : attention_inputs<T> {
  attention_input out;
  attention_input out_gradient;
  attention_output q_gradient;
  attention_output k_gradient;
  attention_output v_gradient;
  attention_output bias_gradient;  ///< may not be given
};

struct attention_fault {
  std::size_t sequence;
  std::size_t item;  ///< 0 for its query length, 1 for its key length, and then its pages
  std::int64_t value;
  std::size_t limit;

  [[noreturn]] void raise(const char* call) const {
    if (item >= 2) {
      fail(call, "pages(", sequence, ", ", item - 2, ") is ", value, ", but the cache has ", limit,
           " pages");
    }
    fail(call, item == 0 ? "query_lengths[" : "key_lengths[", sequence, "] is ", value,
         ", but must be from 0 to ", limit);
  }
};

/// The lengths, and the pages that hold a sequence's keys, are in range. It suits `device_check`.
struct attention_rule {
  attention_layout layout;

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t items() const noexcept {
    return 2 + (layout.pages.is_given() ? layout.keys / layout.page_size : 0);
  }

  /// How many positions there are to check.
  [[nodiscard]] std::size_t size() const noexcept {
    const bool has_any =
        layout.query_lengths.is_given() || layout.key_lengths.is_given() || layout.pages.is_given();
    return has_any ? layout.batches * items() : 0;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE attention_fault fault_at(std::size_t at) const noexcept {
    const std::size_t b = at / items();
    const std::size_t item = at % items();
    if (item == 0) return {b, 0, static_cast<std::int64_t>(layout.queries_of(b)), layout.queries};
    if (item == 1) return {b, 1, static_cast<std::int64_t>(layout.keys_of(b)), layout.keys};
    return {b, item, layout.pages.integer_at(layout.pages.offset(b, item - 2)), layout.page_count};
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t at) const noexcept {
    const attention_fault fault = fault_at(at);
    if (fault.item < 2) return to_uint64(fault.value) > fault.limit;
    return to_uint64(fault.value) >= fault.limit &&
           (fault.item - 2) * layout.page_size < layout.keys_of(fault.sequence);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
