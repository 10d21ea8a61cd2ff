// Checks the arguments of a loss on tensors, and makes its job. `Options` are the public ones.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The arguments of a call. With `out_gradient`, `out` is the gradient of `x`.
struct loss_tensors {
  bool takes_logits;
  const char* name;  ///< of `x`
  erased_tensor x;
  erased_tensor targets;
  erased_tensor out_gradient;
  erased_tensor out;

  [[nodiscard]] const per_axis<>& shape() const noexcept { return (x.has_value() ? x : out).shape; }
};

inline constexpr std::size_t no_class_axis = max_rank;

inline per_axis<> without_axis(const per_axis<>& values, std::size_t axis) {
  per_axis<> rest;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i != axis) rest.push_back(values[i]);
  }
  return rest;
}

[[gnu::noinline]] inline loss_input loss_input_of(const erased_tensor& x,
                                                  std::size_t axis = no_class_axis) {
  return {x.to_read(),
          {walk_order::indices, without_axis(x.shape, axis), without_axis(x.strides, axis)},
          axis < x.rank() ? x.strides[axis] : 0};
}

inline void check_weight(const char* call, const char* name, const erased_tensor& weight,
                         const erased_tensor& out) {
  if (weight.has_value() &&
      (weight.kind == element_kind::float64) != (out.kind == element_kind::float64)) {
    fail(call, name, " must hold double if the other tensors do, and only then");
  }
}

/// Checks the tensors that remain after the targets and the weights.
template <class Executor, class Reduction>
[[gnu::noinline]] loss_layout checked_loss(tensor_arguments<Executor>& all, const loss_tensors& of,
                                           std::size_t axis, Reduction reduction,
                                           const loss_input& targets, const loss_input& weight) {
  if (reduction > Reduction::mean) fail(all.call(), "reduction is not none, sum or mean");
  const bool is_total = reduction != Reduction::none;
  const bool is_gradient = of.out_gradient.has_value();
  const erased_tensor& losses = is_gradient ? of.out_gradient : of.out;
  const char* const name = is_gradient ? "out_gradient" : "out";
  for (const std::size_t size : losses.shape) {
    if (is_total && size != 1) {
      fail(all.call(), name, " is ", shown(losses.shape), ", but a sum or mean has one element");
    }
  }
  const per_axis<> shape = is_total ? losses.shape : without_axis(of.shape(), axis);
  all.input(of.x, of.name);
  all.input(of.out_gradient, name, shape);
  all.output(of.out, is_gradient ? "gradient" : name, is_gradient ? of.shape() : shape);
  const loss_input out = loss_input_of(of.out, is_gradient ? axis : no_class_axis);
  return {targets.rows.size(),
          of.takes_logits,
          is_total,
          reduction == Reduction::mean,
          loss_input_of(of.x, axis),
          targets,
          weight,
          loss_input_of(of.out_gradient),
          {of.out.to_write(), out.rows, out.class_stride}};
}

template <class Executor, class Options>
[[gnu::noinline]] class_loss_layout checked_classes(const Executor& on, const loss_tensors& of,
                                                    const Options& options) {
  const char* const call = on.call();
  const per_axis<>& shape = of.shape();
  const std::size_t axis =
      checked_axis(call, options.axis.value_or(shape.size() == 1 ? 0 : 1), shape.size());
  const bool is_smooth =
      rank(probability_parameter(call, "label_smoothing", options.label_smoothing)) != 0;
  if (is_smooth && !of.takes_logits) fail(call, "label_smoothing is only for cross_entropy");
  const bool has_labels = of.targets.kind <= element_kind::int64;
  const erased_tensor weight = to_read(options.weight);
  check_weight(call, "weight", weight, of.out);
  tensor_arguments all{on};
  all.input(of.targets, has_labels ? "labels" : "targets",
            without_axis(shape, has_labels ? axis : no_class_axis));
  all.input(weight, "weight", {shape[axis]});
  const loss_input targets = loss_input_of(of.targets, has_labels ? no_class_axis : axis);
  if (shape[axis] == 0 && targets.rows.size() != 0) {
    fail(call, "there are no classes on axis ", axis, " of ", shown(shape));
  }
  return {checked_loss(all, of, axis, options.reduction, targets, loss_input_of(weight, 0)),
          shape[axis], options.ignore_index, has_labels, is_smooth || !has_labels};
}

template <real T, class Executor, class Options>
class_loss_job<T> class_loss_for(const Executor& on, const loss_tensors& of,
                                 const Options& options) {
  return in_default_mode([&]() -> class_loss_job<T> {
    const class_loss_layout layout = checked_classes(on, of, options);
    const T smoothing = convert<T>(options.label_smoothing);
    return {layout, pinned::subtract(T{1}, smoothing),
            pinned::divide(smoothing, pinned::round_to<T>(layout.classes))};
  });
}

template <real T, class Executor, class Options>
[[gnu::noinline]] binary_loss_job<T> binary_loss_for(const Executor& on, const loss_tensors& of,
                                                     const Options& options) {
  if (options.pos_weight.has_value() && !of.takes_logits) {
    fail(on.call(), "pos_weight is only for binary_cross_entropy_with_logits");
  }
  tensor_arguments all{on};
  all.input(of.targets, "targets", of.shape());
  const auto repeated = [&](const erased_tensor& weight, const char* name) {
    check_weight(on.call(), name, weight, of.out);
    return loss_input_of(all.repeated(weight, name, of.shape(), "the targets'"));
  };
  const loss_input weight = repeated(to_read(options.weight), "weight");
  const loss_input positive_weight = repeated(to_read(options.pos_weight), "pos_weight");
  return {
      checked_loss(all, of, no_class_axis, options.reduction, loss_input_of(of.targets), weight),
      positive_weight};
}

}  // namespace samebits::SAMEBITS_DETAIL
