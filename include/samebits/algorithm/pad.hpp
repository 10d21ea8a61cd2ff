// Padding and cropping, as PyTorch's `pad` means them, of tensors with any strides. On the GPU the
// calls do not wait.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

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
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
struct pad_options {
  /// How many elements each of the last axes gains at its start, outermost first. A negative
  /// amount crops.
  per_axis<std::ptrdiff_t> before{};
  /// The same at its end.
  per_axis<std::ptrdiff_t> after{};
  pad_mode mode = pad_mode::constant;
  /// For `constant`. It is converted to the element type.
  double value = 0;
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

/// Sets one of `maps` for each axis, and gives the padded shape.
[[gnu::noinline]] inline per_axis<> map_padding(const char* call, per_axis<> shape,
                                                const pad_options& options, axis_map* maps) {
  constexpr std::int64_t most = std::int64_t{1} << 60;
  const auto refuse = [&](std::size_t axis, const char* problem) {
    fail(call, "before is ", shown(options.before), " and after is ", shown(options.after),
         ", but axis ", axis, " has ", shape[axis], " elements: ", problem);
  };
  if (options.before.size() != options.after.size() || options.before.size() > shape.size()) {
    fail(call, "before is ", shown(options.before), " and after is ", shown(options.after),
         ", but they need equally many amounts, and at most ", shape.size());
  }
  if (options.mode > pad_mode::circular) fail(call, "mode is no pad_mode");
  const std::size_t unpadded = shape.size() - options.before.size();
  for (std::size_t i = 0; i < shape.size(); ++i) {
    maps[i] = {shape[i], shape[i]};
    const std::int64_t before = i < unpadded ? 0 : options.before[i - unpadded];
    const std::int64_t after = i < unpadded ? 0 : options.after[i - unpadded];
    if (before == 0 && after == 0) continue;
    const std::int64_t greatest = larger(before, after);
    if (shape[i] > to_uint64(most) || greatest > most || smaller(before, after) < -most) {
      refuse(i, "the limit is 2^60");
    }
    const auto size = static_cast<std::int64_t>(shape[i]);
    const std::int64_t kept =
        size + smaller<std::int64_t>(before, 0) + smaller<std::int64_t>(after, 0);
    if (size + before + after < 0) refuse(i, "that crops more than there are");
    if (options.mode == pad_mode::reflect && greatest >= size) {
      refuse(i, "reflect needs more than either amount");
    }
    if (greatest > 0 && ((options.mode == pad_mode::replicate && size == 0) ||
                         (options.mode == pad_mode::circular && kept <= 0))) {
      refuse(i, "none is left to repeat");
    }
    maps[i].output = shape[i] = to_uint64(size + before + after);
    maps[i].rule = static_cast<map_rule>(options.mode);
    maps[i].before = before;
  }
  return shape;
}

template <class Executor>
[[gnu::noinline]] void pad_erased(const Executor& on, const erased_tensor& x,
                                  const erased_tensor& out, const pad_options& options,
                                  std::uint64_t fill) {
  axis_map maps[max_rank];
  tensor_arguments all{on};
  all.input(x, "x");
  all.output(out, "out", map_padding(on.call(), x.shape, options, maps));
  if (!out.empty()) run_copies(on, map_job_of(x, out, maps, true, fill));
}

template <class Executor>
[[gnu::noinline]] map_job pad_gradient_job(const Executor& on, const erased_tensor& from,
                                           const erased_tensor& to, const pad_options& options) {
  axis_map maps[max_rank];
  tensor_arguments all{on};
  all.input(from, "out_gradient", map_padding(on.call(), to.shape, options, maps));
  all.output(to, "x_gradient", to.shape);
  const bool copies = options.mode == pad_mode::constant && from.kind == to.kind;
  for (std::size_t i = 0; i < to.rank(); ++i) {
    if (copies) {
      maps[i] = {from.shape[i], to.shape[i], -maps[i].before};
    } else {
      maps[i].is_backwards = true;
    }
  }
  return map_job_of(from, to, maps, copies);
}

template <class T>
std::uint64_t bits_of_filling(double value) {
  if constexpr (std::same_as<T, bool>) {
    return magnitude_bits(value) != 0 ? 1 : 0;
  } else {
    return in_default_mode([&]() -> std::uint64_t {
      return __builtin_bit_cast(unsigned_of_size<sizeof(T)>, convert<T>(value));
    });
  }
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// The shape of `out` for an `x` of this shape.
inline per_axis<> padded_shape(const per_axis<>& shape, const pad_options& options) {
  detail::axis_map maps[max_rank];
  return detail::map_padding("padded_shape", shape, options, maps);
}

/// Overwrites `out`, which has the element type of `x` and is apart from it: any number, or bool.
///
/// Bits:        copies.
/// Same across: everything.
/// Edges:       `reflect` needs amounts below the axis's size. `circular` repeats what cropping
///              leaves, and the other modes crop last.
template <any_context Context, any_tensor X, any_tensor Out>
void pad(const Context& ctx, X&& x, Out&& out, const pad_options& options) {
  using T = detail::plain_t<std::remove_const_t<detail::view_element_t<Out>>>;
  static_assert(std::same_as<T, detail::plain_t<std::remove_const_t<detail::view_element_t<X>>>> &&
                    (detail::convertible_number<T> || std::same_as<T, bool>),
                "samebits: pad takes two tensors of one type, which is a number or bool");
  detail::pad_erased(detail::executor_for<Context>{ctx.schedule(), "pad"}, detail::to_read(x),
                     detail::to_write(out), options, detail::bits_of_filling<T>(options.value));
}

/// Overwrites `x_gradient`, which has the shape of `x`, and is apart from `out_gradient`. Both hold
/// double, or any mixture of float, half and bfloat16.
///
/// Bits:        as `resample_gradient` with weights of 1. `constant` copies bits between tensors of
///              one type.
/// Same across: schedule, reduction, instruction set, device, strides, and the axes without
///              padding.
/// Edges:       an element that no output copies gets +0.
template <any_context Context, any_tensor DOut, any_tensor DX>
void pad_gradient(const Context& ctx, DOut&& out_gradient, DX&& x_gradient,
                  const pad_options& options) {
  static_assert(detail::alike_reals<DOut, DX>,
                "samebits: pad_gradient takes tensors of double, or any mixture of float, half and "
                "bfloat16");
  const detail::executor_for<Context> on{ctx.schedule(), "pad_gradient"};
  detail::run_map<detail::tensor_value_t<DX>>(
      on, detail::pad_gradient_job(on, detail::to_read(out_gradient), detail::to_write(x_gradient),
                                   options));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
