// A call of resample, pad or grid_sample with its gradients, by the library and by the reference.
// Both give the result and the gradients in one row-major array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/grid_sample.hpp>
#include <samebits/algorithm/pad.hpp>
#include <samebits/algorithm/resample.hpp>

#include "reference/resampling.hpp"
#include "support/data.hpp"

namespace resampling_test {

namespace sb = samebits;
namespace ref = reference::resampling;
using ref::sizes;

enum class operation : std::uint8_t { resample, pad, grid_sample };

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
struct problem {  // NOLINT(clang-analyzer-optin.performance.Padding): it reads best in this order
  operation op;
  sizes x;
  sizes out;
  sb::resample_options resample{};
  sb::pad_options pad{};
  sb::grid_sample_options sample{};

  /// Of the inputs, which are x, out's gradient and the grid, and so of the gradients.
  [[nodiscard]] sizes shape(std::size_t which) const {
    if (which != 2) return which == 0 ? x : out;
    if (op != operation::grid_sample) return {0};
    sizes grid = out;
    grid.erase(grid.begin() + 1);
    grid.push_back(x.size() - 2);
    return grid;
  }
};
// NOLINTEND(readability-redundant-member-init)

template <class T>
struct inputs {
  std::vector<T> of[3];
};

/// The coordinates are from 2^-3 to 2 in size.
template <class T>
inputs<T> seeded(const problem& p, std::uint64_t seed = 1) {
  constexpr std::uint64_t one = test::special<T>::bias;
  return {{test::order_sensitive<T>(ref::product(p.x), seed, 2),
           test::order_sensitive<T>(ref::product(p.out), seed + 1, 2),
           test::with_exponents<T>(ref::product(p.shape(2)), seed + 2, one - 3, one)}};
}

/// `copies` is false between tensors of different types.
template <class T>
std::vector<T> expected(const problem& p, const inputs<T>& in, bool copies = true) {
  if (p.op == operation::grid_sample) {
    return ref::grid_sample(in.of[0], p.x, in.of[2], ref::product(p.out, 2), in.of[1],
                            {int(p.sample.mode), int(p.sample.padding), p.sample.align_corners});
  }
  const bool pads = p.op == operation::pad;
  const std::size_t first = pads ? p.x.size() - p.pad.before.size() : 2;
  const sb::resample_options& o = p.resample;
  std::vector<ref::axis> axes;
  for (std::size_t i = 0; i < p.x.size(); ++i) {
    const std::size_t k = i - first;
    axes.push_back(i < first ? ref::axis{p.x[i], p.x[i]}
                   : pads    ? ref::padded(p.x[i], p.pad.before[k], p.pad.after[k], int(p.pad.mode))
                             : ref::resampled(p.x[i], p.out[i], int(o.mode), o.align_corners,
                                              o.antialias, o.scales[k]));
  }
  const T fillings[]{T(p.pad.value), 0};
  const bool is_copy = pads || (copies && o.mode < sb::interpolation::linear);
  const bool is_crop = pads && copies && p.pad.mode == sb::pad_mode::constant;
  std::vector<T> all = ref::mapped(in.of[0], axes, false, is_copy ? &fillings[0] : nullptr);
  for (const T value : ref::mapped(in.of[1], axes, true, is_crop ? &fillings[1] : nullptr)) {
    all.push_back(value);
  }
  return all;
}

/// `in` are x, out's gradient and the grid, and `to` are x's gradient, out and the grid's gradient.
template <class Context, class T>
void call(const Context& ctx, const problem& p, const sb::tensor_view<const T> (&in)[3],
          const sb::tensor_view<T> (&to)[3]) {
  if (p.op == operation::resample) {
    sb::resample(ctx, in[0], to[1], p.resample);
    sb::resample_gradient(ctx, in[1], to[0], p.resample);
  } else if (p.op == operation::pad) {
    sb::pad(ctx, in[0], to[1], p.pad);
    sb::pad_gradient(ctx, in[1], to[0], p.pad);
  } else {
    sb::grid_sample(ctx, in[0], in[2], to[1], p.sample);
    sb::grid_sample_gradient(ctx, in[0], in[2], in[1], to[0], to[2], p.sample);
  }
}

}  // namespace resampling_test
