// Resizing, as PyTorch's `interpolate` means it. The axes of each tensor are batch, channels and 1
// to 3 spatial ones, with any strides. Both hold double, or any mixture of float, half and
// bfloat16, which are combined as float. On the GPU the calls do not wait.
//
// Up to 2^20 elements on an axis, the nearest modes pick what PyTorch's floats pick. All other
// positions are computed in double. Results differ where PyTorch 2.13 contradicts itself on the
// CPU:
// - A gradient is always that of the result. PyTorch's may not be, if a scale other than 1 leaves
//   an axis's size the same.
// - `nearest` copies such an axis, and follows the scale on one that doubles. PyTorch ignores the
//   scale on both with 2 spatial axes, and on neither with 1 or 3.
// - With `antialias`, an output of width 1 is the transpose of one of height 1. PyTorch repeats its
//   first row.
#pragma once

#include <array>
#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/resampling_modes.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/resample/host.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
struct resample_options {
  interpolation mode = interpolation::nearest;
  /// The first and last elements of `x` and `out` coincide, and not their outer edges. It overrides
  /// `scales`, and is only for `linear` and `cubic`.
  bool align_corners = false;
  /// On an axis that shrinks, the filter widens. It is only for `linear` and `cubic`.
  bool antialias = false;
  /// For each spatial axis, the outputs to one input. 0 takes the ratio of the sizes.
  std::array<double, 3> scales{};
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

inline void check_scales(const char* call, const resample_options& options, std::size_t axes) {
  for (std::size_t i = 0; i < most_spatial_axes; ++i) {
    const double scale = options.scales[i];
    if (magnitude_bits(scale) == 0) continue;
    if (is_nan(scale) || rank(scale) < rank(0x1p-40) || rank(scale) > rank(0x1p40)) {
      fail(call, "scales[", i, "] is ", scale, ", but must be 0, or from 2^-40 to 2^40");
    }
    if (i >= axes) fail(call, "scales[", i, "] is given, but there are ", axes, " spatial axes");
  }
}

/// In the default floating-point mode.
inline axis_map resampled_axis(std::size_t input, std::size_t output, double scale,
                               const resample_options& options) noexcept {
  const bool has_scale = rank(scale) != 0 && rank(scale) != rank(1.0) && !options.align_corners;
  const bool moves = !options.antialias && (options.mode == interpolation::nearest_exact ||
                                            options.mode == interpolation::cubic);
  axis_map map{input, output};
  if (input == output && !(has_scale && moves)) return map;
  map.rule = static_cast<map_rule>(static_cast<int>(map_rule::nearest) +
                                   static_cast<int>(options.mode) + (options.antialias ? 2 : 0));
  map.aligns_corners = options.align_corners;
  if (options.align_corners) {
    map.numerator = convert<double>(output > 1 ? input - 1 : 0);
    map.denominator = convert<double>(output > 1 ? output - 1 : 1);
  } else if (rank(scale) != 0) {
    map.denominator = scale;
  } else {
    map.numerator = convert<double>(input);
    map.denominator = convert<double>(larger<std::size_t>(output, 1));
  }
  // PyTorch's choice of the nearest element depends on how float rounds.
  if (larger(input, output) <= std::size_t{1} << 20) {
    map.narrow_step = convert<float>(pinned::divide(map.numerator, map.denominator));
  }
  return map;
}

/// For a gradient, `x` and `out` are their gradients.
template <class Executor>
[[gnu::noinline]] map_job resample_job(const Executor& on, const erased_tensor& x,
                                       const erased_tensor& out, const resample_options& options,
                                       bool is_backwards) {
  const char* const call = on.call();
  const char* const x_name = is_backwards ? "x_gradient" : "x";
  const char* const out_name = is_backwards ? "out_gradient" : "out";
  const std::size_t axes = spatial_rank(call, x_name, x.shape);
  if (spatial_rank(call, out_name, out.shape) != axes || out.shape[0] != x.shape[0] ||
      out.shape[1] != x.shape[1]) {
    fail(call, out_name, " is ", shown(out.shape), " but needs the batch, channels and rank of ",
         x_name, ", which is ", shown(x.shape));
  }
  if (options.mode > interpolation::cubic) fail(call, "mode is no interpolation");
  const bool is_nearest = options.mode < interpolation::linear;
  if (is_nearest && (options.align_corners || options.antialias)) {
    fail(call, options.antialias ? "antialias" : "align_corners", " needs a linear or cubic mode");
  }
  check_scales(call, options, axes);
  if (x.empty() && !out.empty()) {
    fail(call, x_name, " is ", shown(x.shape), ", which has nothing to resample");
  }
  const erased_tensor& from = is_backwards ? out : x;
  const erased_tensor& to = is_backwards ? x : out;
  tensor_arguments all{on};
  all.input(from, is_backwards ? out_name : x_name);
  all.output(to, is_backwards ? x_name : out_name, to.shape);
  axis_map maps[2 + most_spatial_axes]{{x.shape[0], x.shape[0]}, {x.shape[1], x.shape[1]}};
  in_default_mode([&] {
    for (std::size_t i = 2; i < 2 + axes; ++i) {
      maps[i] = resampled_axis(x.shape[i], out.shape[i], options.scales[i - 2], options);
      maps[i].is_backwards = is_backwards;
    }
  });
  return map_job_of(from, to, maps, is_nearest && !is_backwards);
}

template <class From, class To>
consteval bool allowed_resampling() noexcept {
  static_assert(alike_reals<From, To>,
                "samebits: resampling takes tensors of double, or any mixture of float, half and "
                "bfloat16");
  return true;
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// The shape that PyTorch gives for these scales: each spatial size times its scale, rounded down.
inline per_axis<> resampled_shape(per_axis<> shape, const resample_options& options) {
  const char* const call = "resampled_shape";
  const std::size_t axes = detail::spatial_rank(call, "the shape", shape);
  detail::check_scales(call, options, axes);
  for (std::size_t i = 0; i < axes; ++i) {
    if (detail::rank(options.scales[i]) == 0) detail::fail(call, "scales[", i, "] is not given");
    shape[2 + i] = detail::in_default_mode([&] {
      return detail::convert<std::size_t>(
          detail::pinned::multiply(detail::convert<double>(shape[2 + i]), options.scales[i]));
    });
  }
  detail::spatial_rank(call, "the result", shape);
  return shape;
}

/// Overwrites `out` with `x` at the spatial sizes of `out`, which is apart from `x`.
///
/// Bits:        one axis at a time, each element is a cell of `matmul`: see docs/specification.md.
///              The nearest modes copy bits between tensors of one type.
/// Same across: schedule, reduction, instruction set, device, strides, the batch and the channels.
/// Edges:       an empty `x` is an error unless `out` is empty too.
template <any_context Context, any_tensor X, any_tensor Out>
void resample(const Context& ctx, X&& x, Out&& out, const resample_options& options = {}) {
  static_assert(detail::allowed_resampling<X, Out>());
  const detail::executor_for<Context> on{ctx.schedule(), "resample"};
  detail::run_map<detail::tensor_value_t<X>>(
      on, detail::resample_job(on, detail::to_read(x), detail::to_write(out), options, false));
}

/// Overwrites `x_gradient`, which has the shape of `x`, and is apart from `out_gradient`.
///
/// Bits:        as `resample`, with its weights transposed.
/// Same across: as `resample`.
/// Edges:       an element that no output takes gets +0.
template <any_context Context, any_tensor DOut, any_tensor DX>
void resample_gradient(const Context& ctx, DOut&& out_gradient, DX&& x_gradient,
                       const resample_options& options = {}) {
  static_assert(detail::allowed_resampling<DOut, DX>());
  const detail::executor_for<Context> on{ctx.schedule(), "resample_gradient"};
  detail::run_map<detail::tensor_value_t<DX>>(
      on, detail::resample_job(on, detail::to_write(x_gradient), detail::to_read(out_gradient),
                               options, true));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
