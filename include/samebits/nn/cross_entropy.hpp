// Losses with PyTorch's options on a tape, with the bits of the calls of the same names and their
// gradients. Only the first argument gets a gradient, so the other vars must need none. nn.hpp does
// not include this header: see docs/nn.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>

#include <samebits/algorithm/losses.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/indices.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace nn {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// They mean the same as in `samebits::class_loss_options`.
template <real T>
struct class_loss_options {
  var<T> weight{};
  std::int64_t ignore_index = -100;
  loss_reduction reduction = loss_reduction::mean;
  double label_smoothing = 0;
  std::optional<std::ptrdiff_t> axis{};
};

/// They mean the same as in `samebits::binary_loss_options`.
template <real T>
struct binary_loss_options {
  var<T> weight{};
  loss_reduction reduction = loss_reduction::mean;
  var<T> pos_weight{};
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

using label_tensor = tensor_view<const std::int64_t>;

/// Declares a loss and its gradient, which also takes `out_gradient`.
#define SAMEBITS_NN_LOSS(own_name, name, Targets, Options)                                         \
  SAMEBITS_NN_DECLARE(own_name, samebits::name, false, tensor_view<const T>, Targets,              \
                      tensor_view<T>, Options);                                                    \
  SAMEBITS_NN_DECLARE(own_name##_gradient, samebits::name##_gradient, false, tensor_view<const T>, \
                      Targets, tensor_view<const T>, tensor_view<T>, Options)

SAMEBITS_NN_LOSS(label_entropy, cross_entropy, label_tensor, class_loss_options);
SAMEBITS_NN_LOSS(soft_entropy, cross_entropy, tensor_view<const T>, class_loss_options);
SAMEBITS_NN_LOSS(binary_entropy, binary_cross_entropy, tensor_view<const T>, binary_loss_options);
SAMEBITS_NN_LOSS(logit_entropy, binary_cross_entropy_with_logits, tensor_view<const T>,
                 binary_loss_options);
SAMEBITS_NN_CALL(nll_loss, tensor_view<const T>, label_tensor, tensor_view<T>, class_loss_options);
SAMEBITS_NN_CALL(nll_loss_gradient, label_tensor, tensor_view<const T>, tensor_view<T>,
                 class_loss_options);

#undef SAMEBITS_NN_LOSS

/// The inputs of a loss are x, the targets, the weight and `pos_weight`.
template <real T>
using loss_call = operation<T, 4>;

/// `each` is the shape of the losses before their reduction.
template <real T>
tensor_view<T> loss_result(loss_call<T>& call, loss_reduction reduction, const nn::shape& each) {
  constexpr const char* names[] = {"targets", "weight", "pos_weight"};
  for (std::size_t i = 1; i < 4; ++i) {
    if (call.needs(i)) fail(call.name(), names[i - 1], " cannot get a gradient; use nn::detach");
  }
  return call.result(reduction == loss_reduction::none ? each : nn::shape{});
}

template <real T>
std::size_t class_axis(const loss_call<T>& call, const nn::class_loss_options<T>& given) {
  return axis_of(call.name(), call.shape(0),
                 given.axis.value_or(call.shape(0).rank() == 1 ? 0 : 1));
}

template <real T>
class_loss_options options_of(const operands<T, 4>& in, const nn::class_loss_options<T>& given) {
  return {in.optional(2), given.ignore_index, given.reduction, given.label_smoothing, given.axis};
}

template <real T>
binary_loss_options options_of(const operands<T, 4>& in, const nn::binary_loss_options<T>& given) {
  return {in.optional(2), given.reduction, in.optional(3)};
}

template <real T, class Labels>
nn::var<T> label_loss(const char* name, bool takes_logits, const nn::var<T>& x, Labels& labels,
                      const nn::class_loss_options<T>& given) {
  node<T>* const none = nullptr;
  loss_call<T> call{name, x, none, if_given(given.weight), none};
  const std::size_t axis = class_axis(call, given);
  const nn::shape rows = x.shape().without(axis);
  if (static_cast<std::size_t>(std::size(labels)) != rows.count()) {
    fail(name, "x is ", x.shape().text(), " with the classes on axis ", axis, ", but there are ",
         std::size(labels), " labels");
  }
  graph<T>& g = call.recording();
  const std::int64_t* const checked = checked_indices<std::int64_t>(
      name, labels, {"labels", x.shape()[axis], "classes"}, g.records(), &given.ignore_index);
  const label_tensor kept{g.uploaded(checked, rows.count()), rows};
  (takes_logits ? op::label_entropy<T> : op::nll_loss<T>)(call.on(), call[0], kept,
                                                          loss_result(call, given.reduction, rows),
                                                          options_of(call, given));
  if (!takes_logits) call.ignores(0);
  return call.record([=](backward_pass<T, 4>& back) {
    const class_loss_options now = options_of(back, given);
    if (takes_logits) {
      op::label_entropy_gradient<T>(back.on(), back[0], kept, back.dy(), back.gradient(0), now);
    } else {
      op::nll_loss_gradient<T>(back.on(), kept, back.dy(), back.gradient(0), now);
    }
  });
}

/// A loss whose targets are a var.
template <real T, class Options, class Forward, class Backward>
nn::var<T> target_loss(loss_call<T>& call, const nn::shape& each, const Options& given,
                       Forward forward, Backward backward) {
  forward(call.on(), call[0], call[1], loss_result(call, given.reduction, each),
          options_of(call, given));
  return call.record([=](backward_pass<T, 4>& back) {
    backward(back.on(), back[0], back[1], back.dy(), back.gradient(0), options_of(back, given));
  });
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn::inline SAMEBITS_ABI {

/// The classes are on axis 1, unless the options name another. `labels` are integers on the host,
/// in row-major order of the other axes.
template <real T, indexed_range Labels>
[[nodiscard]] var<T> cross_entropy(
    const var<T>& logits, Labels&& labels,
    const std::type_identity_t<class_loss_options<T>>& options = {}) {
  return detail::net::label_loss("nn::cross_entropy", true, logits, labels, options);
}

/// `targets` are probabilities, in the shape of `logits`.
template <real T>
[[nodiscard]] var<T> cross_entropy(
    const var<T>& logits, const var<T>& targets,
    const std::type_identity_t<class_loss_options<T>>& options = {}) {
  using namespace detail::net;
  node<T>* const none = nullptr;
  loss_call<T> call{"nn::cross_entropy", logits, targets, if_given(options.weight), none};
  return target_loss(call, logits.shape().without(class_axis(call, options)), options,
                     op::soft_entropy<T>, op::soft_entropy_gradient<T>);
}

/// `cross_entropy` of log-probabilities.
template <real T, indexed_range Labels>
[[nodiscard]] var<T> nll_loss(const var<T>& logs, Labels&& labels,
                              const std::type_identity_t<class_loss_options<T>>& options = {}) {
  return detail::net::label_loss("nn::nll_loss", false, logs, labels, options);
}

/// Edges: on the GPU, `synchronize` raises the error for a value that is not from 0 to 1.
template <real T>
[[nodiscard]] var<T> binary_cross_entropy(
    const var<T>& probabilities, const var<T>& targets,
    const std::type_identity_t<binary_loss_options<T>>& options = {}) {
  using namespace detail::net;
  loss_call<T> call{"nn::binary_cross_entropy", probabilities, targets, if_given(options.weight),
                    if_given(options.pos_weight)};
  return target_loss(call, call.shape(0), options, op::binary_entropy<T>,
                     op::binary_entropy_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> binary_cross_entropy_with_logits(
    const var<T>& logits, const var<T>& targets,
    const std::type_identity_t<binary_loss_options<T>>& options = {}) {
  using namespace detail::net;
  loss_call<T> call{"nn::binary_cross_entropy_with_logits", logits, targets,
                    if_given(options.weight), if_given(options.pos_weight)};
  return target_loss(call, call.shape(0), options, op::logit_entropy<T>,
                     op::logit_entropy_gradient<T>);
}

}  // namespace nn::inline SAMEBITS_ABI
}  // namespace samebits
