// Sampling at given points, as PyTorch's `grid_sample` means it. The axes of `x` and `out` are
// batch, channels and 2 or 3 spatial ones. Those of `grid` are the batch, the spatial axes of
// `out`, and a point's coordinates, with that of the last axis first. All have any strides, and
// hold double, or any mixture of float, half and bfloat16, which are combined as float. Outputs are
// apart from all else. On the GPU the calls do not wait.
//
// On the GPU, the gradient of `x` takes scratch memory of up to the tensors' size and 80 MB.
#pragma once

#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/resampling_modes.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/grid_sample/host.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits {

struct grid_sample_options {
  /// Any but `nearest_exact`.
  interpolation mode = interpolation::linear;
  grid_padding padding = grid_padding::zeros;
  /// -1 and 1 are the centres of the first and last elements, and not their outer edges.
  bool align_corners = false;
};

namespace SAMEBITS_DETAIL {

/// A call has only some of them.
struct grid_tensors {
  erased_tensor x;
  erased_tensor grid;
  erased_tensor out;
  erased_tensor out_gradient;
  erased_tensor x_gradient;
  erased_tensor grid_gradient;
};

/// The shape of `out`.
[[gnu::noinline]] inline per_axis<> sampled_shape(const char* call, const char* name,
                                                  const per_axis<>& x, const per_axis<>& grid) {
  if (x.size() != 4 && x.size() != 5) {
    fail(call, name, " is ", shown(x), " but needs a batch, channels and 2 or 3 more axes");
  }
  const std::size_t axes = spatial_rank(call, name, x);
  if (grid.size() != x.size() || grid[0] != x[0] || grid[axes + 1] != axes) {
    fail(call, "grid is ", shown(grid), " but needs a batch of ", x[0], ", ", axes,
         " more axes, and ", axes, " coordinates");
  }
  per_axis<> shape = x;
  for (std::size_t i = 0; i < axes; ++i) shape[2 + i] = grid[1 + i];
  return shape;
}

/// `count` values from `first` on, or zeros for a tensor that the call does not have.
inline per_axis<> some_axes(const per_axis<>& all, std::size_t first, std::size_t count) {
  per_axis<> some;
  for (std::size_t i = first; i < first + count; ++i) some.push_back(i < all.size() ? all[i] : 0);
  return some;
}

template <class Void>
sampled_array<Void> as_sampled(stored_array<Void> elements, const erased_tensor& x,
                               std::size_t part) noexcept {
  return {elements, x.has_value() ? x.strides[0] : 0, x.has_value() ? x.strides[part] : 0};
}

/// Beside lanes of float, a tap's offset has 32 bits.
inline void check_channel_span(const char* call, const char* name, const grid_rule& rule,
                               const per_axis<>& strides) {
  constexpr std::size_t most = std::size_t{1} << 32;
  std::size_t cells = 1;
  std::size_t span = 1;
  for (std::size_t i = 0; i < rule.rank; ++i) {
    cells = smaller(cells * rule.sizes[i], 2 * most);
    span += (rule.sizes[i] - 1) * smaller(strides[i], most);
  }
  if (larger(cells, span) > most) {
    fail(call, "a channel of ", name, " spans more than 2^32 elements, which needs double");
  }
}

template <class Executor>
[[gnu::noinline]] grid_layout checked_grid(const Executor& on, const grid_tensors& given,
                                           const grid_sample_options& options) {
  const char* const call = on.call();
  const auto& [x, grid, out, out_gradient, x_gradient, grid_gradient] = given;
  const char* const name = x.has_value() ? "x" : "x_gradient";
  const per_axis<>& shape = x.has_value() ? x.shape : x_gradient.shape;
  const per_axis<> result = sampled_shape(call, name, shape, grid.shape);
  const std::size_t axes = shape.size() - 2;
  if (options.mode > interpolation::cubic || options.mode == interpolation::nearest_exact) {
    fail(call, "mode must be nearest, linear or cubic");
  }
  if (options.padding > grid_padding::reflection) fail(call, "padding is no grid_padding");
  grid_rule rule{options.mode, options.padding, options.align_corners, axes, {}};
  for (std::size_t i = 0; i < axes; ++i) {
    rule.sizes[i] = shape[2 + i];
    if (rule.sizes[i] == 0) fail(call, name, " is ", shown(shape), ", which has nothing to sample");
    if (grid.kind != element_kind::float64 && rule.sizes[i] > std::size_t{1} << 22) {
      fail(call, "axis ", 2 + i, " of ", name, " has ", rule.sizes[i],
           " elements, but float coordinates serve at most 2^22: use tensors of double");
    }
  }
  tensor_arguments all{on};
  all.input(x, "x");
  all.input(grid, "grid");
  all.input(out_gradient, "out_gradient", result);
  all.output(out, "out", result);
  all.output(x_gradient, "x_gradient", shape);
  all.output(grid_gradient, "grid_gradient", grid.shape);
  const per_axis<> x_strides = some_axes(x.strides, 2, most_spatial_axes);
  if (grid.kind != element_kind::float64) check_channel_span(call, name, rule, x_strides);
  return {
      rule,
      shape[0],
      shape[1],
      walk{walk_order::indices, some_axes(result, 2, axes), some_axes(grid.strides, 1, axes),
           some_axes((out.has_value() ? out : out_gradient).strides, 2, axes),
           some_axes(grid_gradient.strides, 1, axes)},
      walk{walk_order::indices, some_axes(shape, 2, axes), some_axes(x_gradient.strides, 2, axes)},
      {x_strides[0], x_strides[1], x_strides[2]},
      as_sampled(x.to_read(), x, 1),
      as_sampled(grid.to_read(), grid, axes + 1),
      as_sampled(out_gradient.to_read(), out_gradient, 1),
      as_sampled(out.to_write(), out, 1),
      as_sampled(x_gradient.to_write(), x_gradient, 1),
      as_sampled(grid_gradient.to_write(), grid_gradient, axes + 1)};
}

template <class First, class... Others, class Context>
void sample_grid(const Context& ctx, const char* call, const grid_tensors& given,
                 const grid_sample_options& options) {
  static_assert(alike_reals<First, Others...>,
                "samebits: grid_sample takes tensors of double, or any mixture of float, half and "
                "bfloat16");
  const executor_for<Context> on{ctx.schedule(), call};
  run_grid(on, grid_job<tensor_value_t<First>>{checked_grid(on, given, options)});
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// The shape of `out` for an `x` and a `grid` of these shapes.
inline per_axis<> grid_sample_shape(const per_axis<>& x, const per_axis<>& grid) {
  return detail::sampled_shape("grid_sample_shape", "x", x, grid);
}

/// Overwrites `out` with `x` at the points of `grid`, where `x` reaches from -1 to 1.
///
/// Bits:        a cell of `matmul` over a point's taps: see docs/specification.md.
/// Same across: schedule, reduction, instruction set, device, strides, the batch, and the other
///              points and channels.
/// Edges:       a NaN coordinate counts as -1, and those beyond ±2^30 as that. Unless the tensors
///              hold double, a spatial size of `x` is at most 2^22, and a channel spans at most
///              2^32 elements.
template <any_context Context, any_tensor X, any_tensor Grid, any_tensor Out>
void grid_sample(const Context& ctx, X&& x, Grid&& grid, Out&& out,
                 const grid_sample_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::sample_grid<X, Grid, Out>(
      ctx, "grid_sample", {to_read(x), to_read(grid), to_write(out), {}, {}, {}}, options);
}

/// Overwrites `x_gradient`, which has the shape of `x`.
///
/// Bits:        each element is a cell of `matmul` over the taps that reach it, by point and tap.
/// Same across: schedule, reduction, instruction set, device, strides, the batch and the channels.
/// Edges:       an element that no tap reaches gets +0.
template <any_context Context, any_tensor Grid, any_tensor DOut, any_tensor DX>
void grid_sample_input_gradient(const Context& ctx, Grid&& grid, DOut&& out_gradient,
                                DX&& x_gradient, const grid_sample_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::sample_grid<Grid, DOut, DX>(
      ctx, "grid_sample_input_gradient",
      {{}, to_read(grid), {}, to_read(out_gradient), to_write(x_gradient), {}}, options);
}

/// Overwrites `grid_gradient`, which has the shape of `grid`.
///
/// Bits:        in docs/specification.md.
/// Same across: schedule, reduction, instruction set, device, strides, the batch and the other
///              points.
/// Edges:       `nearest` gives +0.
template <any_context Context, any_tensor X, any_tensor Grid, any_tensor DOut, any_tensor DGrid>
void grid_sample_grid_gradient(const Context& ctx, X&& x, Grid&& grid, DOut&& out_gradient,
                               DGrid&& grid_gradient, const grid_sample_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::sample_grid<X, Grid, DOut, DGrid>(
      ctx, "grid_sample_grid_gradient",
      {to_read(x), to_read(grid), {}, to_read(out_gradient), {}, to_write(grid_gradient)}, options);
}

/// Both gradients, with the bits of the two calls above.
template <any_context Context, any_tensor X, any_tensor Grid, any_tensor DOut, any_tensor DX,
          any_tensor DGrid>
void grid_sample_gradient(const Context& ctx, X&& x, Grid&& grid, DOut&& out_gradient,
                          DX&& x_gradient, DGrid&& grid_gradient,
                          const grid_sample_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::sample_grid<X, Grid, DOut, DX, DGrid>(ctx, "grid_sample_gradient",
                                                {to_read(x),
                                                 to_read(grid),
                                                 {},
                                                 to_read(out_gradient),
                                                 to_write(x_gradient),
                                                 to_write(grid_gradient)},
                                                options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
