// Reads a query's mask and bias many keys at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL::device_attention {

/// Each is null if it is not given.
struct query_masks {
  const void* mask;
  const void* bias;
  std::size_t mask_step;
  std::size_t bias_step;
  element_kind bias_kind;

  __device__ SAMEBITS_INLINE static query_masks of(const attention_layout& job, std::size_t b,
                                                   std::size_t h, std::size_t i) {
    return {static_cast<const std::uint8_t*>(job.mask.data) + job.mask.offset(b, h, i),
            address_of(job.bias, job.bias.offset(b, h, i)), job.mask.column, job.bias.column,
            job.bias.kind};
  }
};

/// Bit k is whether key `first` + k `stride` is hidden, for k below `count`. Four loads are under
/// way at once.
template <class Element>
__device__ SAMEBITS_INLINE unsigned hidden_bits(const void* row, std::size_t step, unsigned first,
                                                unsigned stride, unsigned count) {
  unsigned bits = 0;
#pragma unroll 1
  for (unsigned k = 0; k < count; k += 4) {
#pragma unroll
    for (unsigned next = 0; next < 4; ++next) {
      const unsigned key = first + smaller(k + next, count - 1) * stride;
      const Element element = static_cast<const Element*>(row)[key * step];
      if constexpr (integer<Element>) {
        bits |= (element == 0 ? 1U : 0U) << (k + next);
      } else {
        bits |= (attention_layout::hides(element) ? 1U : 0U) << (k + next);
      }
    }
  }
  return bits;
}

/// Bit k is whether key `first` + k 2^`log_stride` is shown, and below `end`.
__device__ __noinline__ inline unsigned shown_bits(query_masks masks, unsigned first, unsigned end,
                                                   unsigned log_stride) {
  if (first >= end) return 0;
  const unsigned count = smaller(((end - first - 1) >> log_stride) + 1, 32U);
  const auto hidden_by = [&]<class Element>(Element, const void* row, std::size_t step) {
    return hidden_bits<Element>(row, step, first, 1U << log_stride, count);
  };
  unsigned hidden = 0;
  if (masks.mask != nullptr) hidden = hidden_by(std::uint8_t{}, masks.mask, masks.mask_step);
  if (masks.bias_kind == element_kind::float32) {
    hidden |= hidden_by(float{}, masks.bias, masks.bias_step);
  } else if (masks.bias_kind == element_kind::float64) {
    hidden |= hidden_by(double{}, masks.bias, masks.bias_step);
  } else if (masks.bias_kind == element_kind::half) {
    hidden |= hidden_by(half{}, masks.bias, masks.bias_step);
  } else if (masks.bias_kind == element_kind::bfloat16) {
    hidden |= hidden_by(bfloat16{}, masks.bias, masks.bias_step);
  }
  return ~hidden & low_bits(count);
}

struct passed_keys {
  unsigned missing;  ///< how many fewer there were than were asked for
  unsigned stop;     ///< one past the last of them, or where the search began
  unsigned next;     ///< the next key that is shown, or the end
};

/// A whole warp passes over `count` shown keys of [first, end).
__device__ __noinline__ inline passed_keys pass_shown(query_masks masks, unsigned first,
                                                      unsigned end, unsigned count) {
  unsigned stop = first;
  for (unsigned limit = first + smaller(count + 128, 1024U) / 32 * 32; first < end;
       first = limit, limit += 1024) {
    const unsigned bits = shown_bits(masks, first + own_lane(), smaller(limit, end), 5);
    unsigned left = across_lanes(bits, [](unsigned a, unsigned b) { return a | b; });
    const unsigned full = across_lanes(bits, [](unsigned a, unsigned b) { return a & b; });
    const unsigned whole = smaller(lowest_bit(~full), count / 32);
    if (whole != 0) stop = first + 32 * whole;
    count -= 32 * whole;
#pragma unroll 1
    for (left &= ~low_bits(whole); left != 0; left &= left - 1) {
      const unsigned k = lowest_bit(left);
      const unsigned word = lanes_where((bits >> k & 1) != 0);
      const unsigned passed = word & lanes_where(ones(word & low_bits(own_lane())) < count);
      if (passed != 0) stop = first + 32 * k + bit_length(passed);
      if (passed != word) return {0, stop, first + 32 * k + lowest_bit(word ^ passed)};
      count -= ones(word);
    }
  }
  return {count, stop, end};
}

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
