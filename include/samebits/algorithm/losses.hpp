// Losses and their gradients. A mean overflows only if its value does. A bad label is an error, and
// nothing is written. On the GPU the calls do not wait, and `synchronize` raises that error.
//
// Tensors have any strides, and outputs overlap nothing. Labels have 32 or 64 bits. Three cases
// give 0 where PyTorch gives NaN: a masked class whose target is 0, an infinite binary logit that
// agrees with its target, and the gradient of an ignored row that holds NaN. On the host, a
// thread's scratch memory is at most about three rows of 2^18 classes; longer rows need none.
//
// The `_into` calls and the gradient of `shares` take matrices and contiguous ranges of float or
// double, and labels of any integer type. They sum by the context's reduction.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/losses/arguments.hpp>
#include <samebits/detail/ops/losses/host.hpp>
#include <samebits/detail/ops/losses/means.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits {

/// With `none`, `out` has each loss. Otherwise it has one element.
enum class loss_reduction : std::uint8_t { none, sum, mean };

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
struct class_loss_options {
  /// One for each class.
  optional_tensor<float, double, half, bfloat16> weight{};
  /// A row with this label has no loss and no gradient, and does not count in a mean.
  std::int64_t ignore_index = -100;
  /// A mean over labels is divided by the sum of their weights.
  loss_reduction reduction = loss_reduction::mean;
  /// The part of each target that is spread evenly over the classes.
  double label_smoothing = 0;
  /// That of the classes: by default 1, or the only one. A negative axis counts from the end.
  std::optional<std::ptrdiff_t> axis{};
};

/// The arrays broadcast to the shape of the targets.
struct binary_loss_options {
  optional_tensor<float, double, half, bfloat16> weight{};
  /// A mean is divided by the number of elements.
  loss_reduction reduction = loss_reduction::mean;
  /// The weight of the answer 1. It is only for logits.
  optional_tensor<float, double, half, bfloat16> pos_weight{};
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace samebits

namespace samebits::SAMEBITS_DETAIL {

template <class Array, element_kind Kind = element_kind_of<view_element_t<Array>>>
inline constexpr bool holds_labels = Kind == element_kind::int32 || Kind == element_kind::int64;

template <class First, class... Others>
consteval bool allowed_in_loss() noexcept {
  static_assert(
      alike_reals<First, Others...>,
      "samebits: a loss takes tensors of double, or any mixture of float, half and bfloat16");
  return true;
}

template <class Targets, class Logits>
consteval bool allowed_targets() noexcept {
  static_assert(holds_labels<Targets> || alike_reals<Targets, Logits>,
                "samebits: targets are labels of 32 or 64 bits, or probabilities like the logits");
  return true;
}

template <class Labels>
consteval bool allowed_labels() noexcept {
  static_assert(holds_labels<Labels>, "samebits: these labels are integers of 32 or 64 bits");
  return true;
}

template <class First, class... Others, class Context>
void find_loss(const Context& ctx, const char* call, const loss_tensors& tensors,
               const class_loss_options& options) {
  static_assert(allowed_in_loss<First, Others...>());
  const executor_for<Context> on{ctx.schedule(), call};
  run_loss(on, class_loss_for<tensor_value_t<First>>(on, tensors, options));
}

template <class First, class... Others, class Context>
void find_loss(const Context& ctx, const char* call, const loss_tensors& tensors,
               const binary_loss_options& options) {
  static_assert(allowed_in_loss<First, Others...>());
  const executor_for<Context> on{ctx.schedule(), call};
  run_loss(on, binary_loss_for<tensor_value_t<First>>(on, tensors, options));
}

/// Checks a label for each row of `x`, and calls `use(labels, verdict)`.
template <class Executor, class Labels, class T, class Use>
void with_labels(const Executor& on, Labels& labels, const matrix_view<T>& x, const char* name,
                 const Use& use) {
  using index = element_t<Labels>;
  static_assert(integer<index>, "samebits: labels are integers of up to 64 bits");
  on.check_reachable(x, name);
  const auto all = array_of<index>(on, labels, "labels");
  if (all.size() != x.rows()) {
    fail(on.call(), name, " has ", x.rows(), " rows but there are ", all.size(), " labels");
  }
  const pick_rule<index> rule{all.begin(), {"labels", x.columns(), "classes"}};
  with_checked(on, rule, x.rows(), [&](pick_verdict verdict) { use(rule.picks, verdict); });
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

// The calls on tensors take any strides. These hold double, or any mixture of float, half and
// bfloat16, which are combined as float. An output is overwritten, and is apart from all else. A
// gradient's `out_gradient` has the shape of the loss's `out`.
//
// Bits:        in docs/specification.md.
// Same across: schedule, reduction policy, instruction set, device and strides. The loss of a row
//              or element does not depend on the others.

/// Minus the log-probability that `softmax` gives to each row's target. `targets` are integer
/// labels in the shape of `logits` without the classes, or probabilities in the whole shape.
///
/// Bits:  with the default options, those of `cross_entropy_into` under `fixed_tree`.
/// Edges: -infinity masks a class. That makes the loss infinite only if the class has a part in the
///        target, as all have under smoothing. A mean over nothing is NaN.
template <any_context Context, any_tensor Logits, any_tensor Targets, any_tensor Out>
void cross_entropy(const Context& ctx, Logits&& logits, Targets&& targets, Out&& out,
                   const class_loss_options& options = {}) {
  static_assert(detail::allowed_targets<Targets, Logits>());
  using detail::to_read, detail::to_write;
  detail::find_loss<Logits, Out>(
      ctx, "cross_entropy", {true, "logits", to_read(logits), to_read(targets), {}, to_write(out)},
      options);
}

/// Edges: an ignored row gets +0, also if it holds NaN.
template <any_context Context, any_tensor Logits, any_tensor Targets, any_tensor DOut,
          any_tensor DLogits>
void cross_entropy_gradient(const Context& ctx, Logits&& logits, Targets&& targets,
                            DOut&& out_gradient, DLogits&& gradient,
                            const class_loss_options& options = {}) {
  static_assert(detail::allowed_targets<Targets, Logits>());
  using detail::to_read, detail::to_write;
  detail::find_loss<Logits, DOut, DLogits>(ctx, "cross_entropy_gradient",
                                           {true, "logits", to_read(logits), to_read(targets),
                                            to_read(out_gradient), to_write(gradient)},
                                           options);
}

/// `cross_entropy` of `logs` that are log-probabilities already, with labels and no smoothing.
template <any_context Context, any_tensor Logs, any_tensor Labels, any_tensor Out>
void nll_loss(const Context& ctx, Logs&& logs, Labels&& labels, Out&& out,
              const class_loss_options& options = {}) {
  static_assert(detail::allowed_labels<Labels>());
  using detail::to_read, detail::to_write;
  detail::find_loss<Logs, Out>(
      ctx, "nll_loss", {false, "logs", to_read(logs), to_read(labels), {}, to_write(out)}, options);
}

/// `gradient` has the shape of the logs, and gets +0 except at the labels.
template <any_context Context, any_tensor Labels, any_tensor DOut, any_tensor DLogs>
void nll_loss_gradient(const Context& ctx, Labels&& labels, DOut&& out_gradient, DLogs&& gradient,
                       const class_loss_options& options = {}) {
  static_assert(detail::allowed_labels<Labels>());
  using detail::to_read, detail::to_write;
  detail::find_loss<DOut, DLogs>(
      ctx, "nll_loss_gradient",
      {false, "logs", {}, to_read(labels), to_read(out_gradient), to_write(gradient)}, options);
}

/// -(t log(p) + (1 - t) log(1 - p)) for each probability and its target.
///
/// Edges: a logarithm counts as at least -100. A p or t that is not from 0 to 1 is an error.
template <any_context Context, any_tensor P, any_tensor Targets, any_tensor Out>
void binary_cross_entropy(const Context& ctx, P&& probabilities, Targets&& targets, Out&& out,
                          const binary_loss_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::find_loss<P, Targets, Out>(
      ctx, "binary_cross_entropy",
      {false, "probabilities", to_read(probabilities), to_read(targets), {}, to_write(out)},
      options);
}

/// Edges: the divisor p (1 - p) counts as at least 1e-12. No value is checked.
template <any_context Context, any_tensor P, any_tensor Targets, any_tensor DOut, any_tensor DP>
void binary_cross_entropy_gradient(const Context& ctx, P&& probabilities, Targets&& targets,
                                   DOut&& out_gradient, DP&& gradient,
                                   const binary_loss_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::find_loss<P, Targets, DOut, DP>(
      ctx, "binary_cross_entropy_gradient",
      {false, "probabilities", to_read(probabilities), to_read(targets), to_read(out_gradient),
       to_write(gradient)},
      options);
}

/// `binary_cross_entropy` of the sigmoid of each logit, without its limits.
///
/// Edges: an infinite logit that agrees with its target has no loss.
template <any_context Context, any_tensor Logits, any_tensor Targets, any_tensor Out>
void binary_cross_entropy_with_logits(const Context& ctx, Logits&& logits, Targets&& targets,
                                      Out&& out, const binary_loss_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::find_loss<Logits, Targets, Out>(
      ctx, "binary_cross_entropy_with_logits",
      {true, "logits", to_read(logits), to_read(targets), {}, to_write(out)}, options);
}

template <any_context Context, any_tensor Logits, any_tensor Targets, any_tensor DOut,
          any_tensor DLogits>
void binary_cross_entropy_with_logits_gradient(const Context& ctx, Logits&& logits,
                                               Targets&& targets, DOut&& out_gradient,
                                               DLogits&& gradient,
                                               const binary_loss_options& options = {}) {
  using detail::to_read, detail::to_write;
  detail::find_loss<Logits, Targets, DOut, DLogits>(
      ctx, "binary_cross_entropy_with_logits_gradient",
      {true, "logits", to_read(logits), to_read(targets), to_read(out_gradient),
       to_write(gradient)},
      options);
}

// The calls below take float or double, and contiguous ranges. S is the context's sum, and `out`
// has one element.

/// Bits: S(x * x) / n.
template <any_context Context, indexed_range X, writable_range Out>
  requires real<element_t<Out>>
void mean_square_into(const Context& ctx, X&& x, Out&& out) {
  using T = element_t<Out>;
  detail::checked_arrays<T, detail::executor_for<Context>> all{ctx, "mean_square_into"};
  const range_view<const T*> terms{all.input(x, "x", std::size(x)), std::size(x)};
  detail::write_loss<Context, T>(
      all.on(), terms.size(), 1, {}, all.output(out, "out", 1), [&](T zoom, T* sum) {
        detail::write_sum<Context>(all.on(), terms, sum, detail::square_term<T>{nullptr, zoom});
      });
}

/// The mean over the rows of minus the log-probability of the row's label. `logs` is the
/// `log_softmax` of `logits`, which are read only where that has overflowed.
///
/// Bits: S(logs(i, labels[i])) / -rows.
template <any_context Context, any_matrix Logits, any_matrix Logs, indexed_range Labels,
          writable_range Out>
  requires real<element_t<Out>>
void cross_entropy_into(const Context& ctx, Logits&& logits, Logs&& logs, Labels&& labels,
                        Out&& out) {
  using T = element_t<Out>;
  detail::checked_arrays<T, detail::executor_for<Context>> all{ctx, "cross_entropy_into"};
  const auto& on = all.on();
  const matrix_view<const T> x{matrix_view{logits}};
  const matrix_view<const T> l{matrix_view{logs}};
  on.check_reachable(l, "logs");
  detail::check_shape(on.call(), "logs", l, x.rows(), x.columns());
  T* const loss = all.output(out, "out", 1);
  detail::check_apart(on.call(), "out", matrix_view{loss, 1, 1}, "logits", x);
  detail::check_apart(on.call(), "out", matrix_view{loss, 1, 1}, "logs", l);
  detail::with_labels(
      on, labels, x, "logits", [&](const auto* picks, detail::pick_verdict verdict) {
        const detail::scratch<T> picked{on, x.rows()};
        detail::write_loss<Context, T>(on, x.rows(), -1, verdict, loss, [&](T zoom, T* sum) {
          run_indices(on, 0, x.rows(), detail::callable_grain,
                      detail::label_picker<T, element_t<Labels>>{x, l, picks, verdict, zoom,
                                                                 picked.data()});
          detail::write_sum<Context, T>(on, {picked.data(), x.rows()}, sum);
        });
      });
}

/// Turns `shares`, the `softmax` of some logits, into the gradient of each row's loss by them.
///
/// Bits: shares(i, labels[i]) - 1. The other elements are untouched.
template <any_context Context, indexed_range Labels, any_matrix Shares>
void cross_entropy_gradient(const Context& ctx, Labels&& labels, Shares&& shares) {
  const detail::executor_for<Context> on{ctx.schedule(), "cross_entropy_gradient"};
  const matrix_view x{shares};
  using T = typename decltype(x)::element_type;
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "samebits: shares must be writable, and hold float or double");
  detail::check_distinct_elements(on.call(), "shares", x);
  detail::with_labels(
      on, labels, x, "shares", [&](const auto* picks, detail::pick_verdict verdict) {
        run_indices(on, 0, x.rows(), detail::callable_grain,
                    detail::label_subtracter<T, element_t<Labels>>{x, picks, verdict});
      });
}

}  // namespace samebits::inline SAMEBITS_ABI
