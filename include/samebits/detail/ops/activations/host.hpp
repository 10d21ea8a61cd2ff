// The activations on the host. The kernel takes arrays of float or double, so strided and 16-bit
// elements pass through tiles on the stack.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/activations/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/simd/narrow.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/widen.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/activations/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t activation_tile = 1024;

template <real T>
void activate_array(activation what, const T* x, const T* factor, std::size_t count, T* out) {
  SAMEBITS_DISPATCH(decay::activate_all(what.shape, what.is_slope, x, factor, count, out));
}

/// `count` elements that are `step` apart as an array, which is `tile` unless they are one already.
template <stored_real S, real T>
const T* as_array(const S* from, std::size_t step, std::size_t count, T* tile) {
  if (step != 1) {
    tile[0] = widened(*from);  // or GCC warns that the tile may be left unwritten
    for (std::size_t i = 1; i < count; ++i) tile[i] = widened(from[i * step]);
  } else if constexpr (real16<S>) {
    widen(from, count, tile);
  } else {
    return from;
  }
  return tile;
}

/// At most a tile of one line, from `start` on.
template <stored_real S>
void activate_piece(const activation_job<S>& job, walk<3>::offsets start, std::size_t count) {
  using T = arithmetic_t<S>;
  alignas(cache_line) T values[activation_tile];
  alignas(cache_line) T factors[activation_tile];
  const T* const x = as_array(job.x + start.of[1], job.views.step(1), count, values);
  const T* const factor =
      job.factor == nullptr ? nullptr
                            : as_array(job.factor + start.of[2], job.views.step(2), count, factors);
  S* const out = job.out + start.of[0];
  const std::size_t step = job.views.step(0);
  if constexpr (real16<S>) {
    S rounded[activation_tile];
    if (factor == nullptr || job.what.is_slope) {
      activate_array(job.what, x, factor, count, values);
    } else {
      activate_array<T>(job.what, x, nullptr, count, values);
      narrow(values, count, rounded);
      widen(rounded, count, values);
      activate_array({curve::identity}, values, factor, count, values);
    }
    narrow(values, count, step == 1 ? out : rounded);
    for (std::size_t i = 0; step != 1 && i < count; ++i) out[i * step] = rounded[i];
  } else {
    activate_array(job.what, x, factor, count, step == 1 ? out : values);
    for (std::size_t i = 0; step != 1 && i < count; ++i) out[i * step] = values[i];
  }
}

template <stored_real S>
void activate_some(const activation_job<S>& job, std::size_t first, std::size_t count) {
  SAMEBITS_UNLESS_PREBUILT(activate_some, (S), job, first, count) {
    for (auto line = job.views.lines(first, count); line.length() != 0; line.next()) {
      for (std::size_t done = 0; done < line.length(); done += activation_tile) {
        walk<3>::offsets start{};
        for (std::size_t view = 0; view < 3; ++view) {
          start.of[view] = line.start(view) + done * job.views.step(view);
        }
        activate_piece(job, start, smaller(activation_tile, line.length() - done));
      }
    }
  }
}
SAMEBITS_PREBUILD(activate_some, every<types<float, double, half, bfloat16>>);

template <stored_real S>
void apply_lanewise(const activation_job<S>& job, std::size_t first, std::size_t count) {
  activate_some<S>(job, first, count);
}

}  // namespace samebits::SAMEBITS_DETAIL
