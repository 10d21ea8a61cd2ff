// Convolution on a tape. nn.hpp does not include this header: see docs/nn.md.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>

#include <samebits/algorithm/convolution.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace nn {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// Those that `samebits::convolution_options` has too mean the same.
struct convolution_layer_options {
  per_axis<> stride{};
  per_axis<> padding{};
  per_axis<> dilation{};
  std::size_t groups = 1;
  per_axis<> padding_after{};
  /// Only for a transposed convolution.
  per_axis<> output_padding{};
  bool bias = true;
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

/// `bias` may be null.
template <class Context, real T>
void any_convolution(const Context& ctx, bool is_transposed, const tensor_view<const T>& x,
                     const tensor_view<const T>& weight, const tensor_view<const T>* bias,
                     const tensor_view<T>& out, const convolution_options& options) {
  const auto run = [&](const auto&... given) {
    is_transposed ? samebits::transposed_convolution(ctx, x, weight, given..., out, options)
                  : samebits::convolution(ctx, x, weight, given..., out, options);
  };
  bias == nullptr ? run() : run(*bias);
}

SAMEBITS_NN_DECLARE(convolution, any_convolution, false, bool, tensor_view<const T>,
                    tensor_view<const T>, const tensor_view<const T>*, tensor_view<T>,
                    convolution_options);
SAMEBITS_NN_CALL(convolution_weight_gradient, tensor_view<const T>, tensor_view<const T>,
                 tensor_view<T>, convolution_options);
SAMEBITS_NN_SUMMING_CALL(convolution_bias_gradient, tensor_view<const T>, tensor_view<T>);

/// It is transposed if there is an `output_padding`. Each kind gives the other's input gradient.
template <real T>
nn::var<T> convolve(operation<T, 3>&& call, const convolution_options& options,
                    const per_axis<>* output_padding = nullptr) {
  const bool is_transposed = output_padding != nullptr;
  const per_axis<> sizes =
      is_transposed
          ? transposed_convolution_shape(call.shape(0), call.shape(1), options, *output_padding)
          : convolution_shape(call.shape(0), call.shape(1), options);
  const tensor_view<const T> bias = call.has(2) ? call[2] : tensor_view<const T>{};
  op::convolution<T>(call.on(), is_transposed, call[0], call[1], call.has(2) ? &bias : nullptr,
                     call.result(sizes), options);
  if (!call.needs(1)) call.ignores(0);
  if (!call.needs(0)) call.ignores(1);
  call.ignores(2);
  return call.record([=](backward_pass<T, 3>& back) {
    const tensor_view<const T> dy = back.dy();
    if (back.needs(0)) {
      op::convolution<T>(back.on(), !is_transposed, dy, back[1], nullptr, back.gradient(0),
                         options);
    }
    if (back.needs(1)) {
      op::convolution_weight_gradient<T>(back.on(), is_transposed ? dy : back[0],
                                         is_transposed ? back[0] : dy, back.gradient(1), options);
    }
    if (back.needs(2)) op::convolution_bias_gradient<T>(back.on(), dy, back.gradient(2));
  });
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {
inline namespace SAMEBITS_ABI {

/// `x` is (batch, channels, 1 to 3 spatial axes), and `weight` is (outputs, channels of a group,
/// taps).
///
/// Bits: those of `samebits::convolution` and its gradients. Only the bias's follows the tape's
///       reduction.
template <real T, std::same_as<var<T>> Bias>
[[nodiscard]] var<T> convolution(const var<T>& x, const var<T>& weight, const Bias& bias,
                                 const convolution_options& options = {}) {
  return detail::net::convolve<T>({"nn::convolution", x, weight, detail::net::if_given(bias)},
                                  options);
}

template <real T>
[[nodiscard]] var<T> convolution(const var<T>& x, const var<T>& weight,
                                 const convolution_options& options = {}) {
  return nn::convolution(x, weight, var<T>{}, options);
}

/// The same for `samebits::transposed_convolution`. `weight` is (channels, outputs of a group,
/// taps).
template <real T, std::same_as<var<T>> Bias>
[[nodiscard]] var<T> transposed_convolution(const var<T>& x, const var<T>& weight, const Bias& bias,
                                            const convolution_options& options = {},
                                            const per_axis<>& output_padding = {}) {
  return detail::net::convolve<T>(
      {"nn::transposed_convolution", x, weight, detail::net::if_given(bias)}, options,
      &output_padding);
}

template <real T>
[[nodiscard]] var<T> transposed_convolution(const var<T>& x, const var<T>& weight,
                                            const convolution_options& options = {},
                                            const per_axis<>& output_padding = {}) {
  return nn::transposed_convolution(x, weight, var<T>{}, options, output_padding);
}

}  // namespace SAMEBITS_ABI

/// PyTorch's `Conv1d`, `Conv2d` or `Conv3d`: `taps` has a size for each spatial axis.
template <real T, bool Transposed = false>
class convolution_layer {
 public:
  template <engine Engine, integer Inputs, integer Outputs>
  SAMEBITS_API convolution_layer(parameters<T>& all, const std::string& name,
                                 const rng<Engine>& stream, Inputs inputs, Outputs outputs,
                                 const per_axis<>& taps,
                                 const convolution_layer_options& options = {})
      : options_{options.stride, options.padding, options.dilation, options.groups,
                 options.padding_after},
        output_padding_(options.output_padding) {
    namespace net = detail::net;
    const std::size_t in = net::layer_size(call, "inputs", inputs);
    const std::size_t out = net::layer_size(call, "outputs", outputs);
    const std::size_t groups = net::layer_size(call, "groups", options.groups);
    if (in % groups != 0 || out % groups != 0) {
      detail::fail(call, in, " inputs and ", out, " outputs do not make ", groups, " equal groups");
    }
    if (taps.size() == 0 || taps.size() > detail::most_spatial_axes) {
      detail::fail(call, "taps is ", detail::shown(taps), " but needs 1 to 3 sizes");
    }
    if (!Transposed && output_padding_.size() != 0) {
      detail::fail(call, "output_padding is only for a transposed convolution");
    }
    per_axis<> sizes{Transposed ? in : out, (Transposed ? out : in) / groups};
    for (const std::size_t size : taps) sizes.push_back(net::layer_size(call, "taps", size));
    const shape of_weight{sizes};
    const std::size_t fan = of_weight.count(1, sizes.size());
    weight_ = net::add_uniform(all, name, "weight", of_weight, stream, fan);
    if (options.bias) bias_ = net::add_uniform(all, name, "bias", {out}, stream, fan);
  }

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x) const {
    return detail::net::convolve<T>({call, x, weight_, bias_}, options_,
                                    Transposed ? &output_padding_ : nullptr);
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& weight() const noexcept { return *weight_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& bias() const {
    return detail::net::optional_part(call, "bias", bias_);
  }

 private:
  static constexpr const char* call =
      Transposed ? "nn::transposed_convolution_layer" : "nn::convolution_layer";

  convolution_options options_;
  per_axis<> output_padding_;
  parameter<T>* weight_;
  parameter<T>* bias_ = nullptr;
};

/// PyTorch's `ConvTranspose1d`, `2d` or `3d`.
template <real T>
using transposed_convolution_layer = convolution_layer<T, true>;

}  // namespace nn
}  // namespace samebits
