// Batch, group, layer and RMS normalisation on a tape. They have the bits of the calls of the same
// names and their gradients under fixed_tree, whatever the tape's reduction. nn.hpp does not
// include this header: see docs/nn.md.
//
// In training, a batch norm updates its buffers in the forward pass, even if its layer is frozen.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/batch_norm.hpp>
#include <samebits/algorithm/group_norm.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace nn {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
template <real T>
struct normalization_options {
  /// Either may be missing.
  var<T> weight{};
  var<T> bias{};
  /// By default as in `samebits::normalization_options`.
  std::optional<double> epsilon{};
};

/// They mean the same as in `samebits::batch_norm_options`.
template <real T>
struct batch_norm_options {
  var<T> weight{};
  var<T> bias{};
  /// Buffers, which training updates at once.
  parameter<T>* running_mean = nullptr;
  parameter<T>* running_variance = nullptr;
  bool training = false;
  double momentum = 0.1;
  double epsilon = detail::usual_epsilon;
};

struct normalization_layer_options {
  std::optional<double> epsilon{};
  /// Without it there is neither a weight nor a bias.
  bool affine = true;
  /// An RMS norm never has one.
  bool bias = true;
  /// Only for a batch norm.
  double momentum = 0.1;
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

/// A norm's arguments, other than arrays.
struct norm_settings {
  norm_kind kind;
  std::optional<double> epsilon;
  std::size_t groups = 1;
  bool training = false;
  double momentum = 0;

  /// How many means it finds. The call itself refuses a bad shape.
  [[nodiscard]] std::size_t sets(const nn::shape& x) const {
    if (kind == norm_kind::layer || kind == norm_kind::rms) {
      return x.rank() == 0 ? 1 : x.count(0, x.rank() - 1);
    }
    if (x.rank() < 2) return 0;
    if (kind == norm_kind::batch) return x[1];
    return groups != 0 && x[1] % groups == 0 ? nn::shape{x[0], groups}.count() : 0;
  }
};

/// With `gradients`, `out` is the gradient of the result. `arrays` has those of any norm.
template <class Context, real T>
void any_norm(const Context& ctx, const norm_settings& how, const tensor_view<const T>& x,
              const tensor_view<T>& out, const normalization_gradients* gradients,
              const batch_norm_options& arrays) {
  const bool is_forward = gradients == nullptr;
  if (how.kind == norm_kind::batch) {
    batch_norm_options all = arrays;
    all.training = how.training;
    all.momentum = how.momentum;
    all.epsilon = how.epsilon.value_or(usual_epsilon);
    return is_forward ? samebits::batch_norm(ctx, x, out, all)
                      : samebits::batch_norm_gradient(ctx, x, out, *gradients, all);
  }
  const normalization_options all{arrays.weight, arrays.bias, how.epsilon, arrays.mean,
                                  arrays.inverse_deviation};
  if (how.kind == norm_kind::group) {
    is_forward ? samebits::group_norm(ctx, x, how.groups, out, all)
               : samebits::group_norm_gradient(ctx, x, how.groups, out, *gradients, all);
  } else if (how.kind == norm_kind::layer) {
    is_forward ? samebits::layer_norm(ctx, x, out, all)
               : samebits::layer_norm_gradient(ctx, x, out, *gradients, all);
  } else {
    is_forward ? samebits::rms_norm(ctx, x, out, all)
               : samebits::rms_norm_gradient(ctx, x, out, *gradients, all);
  }
}

SAMEBITS_NN_DECLARE(normalization, any_norm, false, norm_settings, tensor_view<const T>,
                    tensor_view<T>, const normalization_gradients*, batch_norm_options);

/// The weight and the bias are pointers to vars or parameters. Any pointer may be null.
template <real T, class Input>
nn::var<T> standardize(const char* name, const norm_settings& how, const nn::var<T>& x,
                       Input* weight, Input* bias, nn::parameter<T>* running_mean = nullptr,
                       nn::parameter<T>* running_variance = nullptr) {
  operation call{name,
                 x,
                 weight,
                 bias,
                 how.training ? nullptr : running_mean,
                 how.training ? nullptr : running_variance};
  const std::size_t sets = how.sets(x.shape());
  if (how.training && sets != 0 && x.size() == sets) {
    fail(name, "x is ", x.shape().text(), ", but training needs more than one value in a channel");
  }
  const std::size_t to_save = call.needs(0) || call.needs(1) || call.needs(2) ? 2 * sets : 0;
  const std::span<T> saved{call.recording().keep(to_save), to_save};
  const bool has_mean = how.kind != norm_kind::rms;
  const auto arrays_of = [=](const operands<T, 5>& in) {
    batch_norm_options arrays{in.optional(1), {}, in.optional(3), in.optional(4)};
    if (saved.empty() || in.has(3)) return arrays;
    if (has_mean) arrays.mean = saved.last(sets);
    arrays.inverse_deviation = saved.first(sets);
    return arrays;
  };
  batch_norm_options arrays = arrays_of(call);
  arrays.bias = call.optional(2);
  const auto use_buffer = [&](const char* what, nn::parameter<T>* p, optional_reals& array) {
    if (p == nullptr) return;
    if (!p->is_buffer()) fail(name, what, " is \"", p->name(), "\", which is no buffer");
    check_unchanged(name, *p, call.on().memory());
    if (how.training) array = tensor_view<T>{to_update(*p).data(), p->shape()};
  };
  use_buffer("running_mean", running_mean, arrays.running_mean);
  use_buffer("running_variance", running_variance, arrays.running_variance);
  op::normalization<T>(call.on(), how, call[0], call.result(x.shape()), nullptr, arrays);
  call.ignores(2);
  return call.record([=](backward_pass<T, 5>& back) {
    normalization_gradients wanted;
    if (back.needs(0)) wanted.x = back.gradient_in_place(0);
    if (back.needs(1)) wanted.weight = back.gradient(1);
    if (back.needs(2)) wanted.bias = back.gradient(2);
    op::normalization<T>(back.on(), how, back[0], back.dy(), &wanted, arrays_of(back));
  });
}

template <real T>
nn::var<T> standardize(const char* name, norm_kind kind, const nn::var<T>& x,
                       const nn::normalization_options<T>& given, std::size_t groups = 1) {
  return standardize(name, {kind, given.epsilon, groups}, x, if_given(given.weight),
                     if_given(given.bias));
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {
inline namespace SAMEBITS_ABI {

/// Of each channel of (batch, channels, ...).
///
/// Edges: training refuses a channel of one value.
template <real T>
[[nodiscard]] var<T> batch_norm(const var<T>& x,
                                const std::type_identity_t<batch_norm_options<T>>& options) {
  using detail::net::if_given;
  return detail::net::standardize(
      "nn::batch_norm",
      {detail::norm_kind::batch, options.epsilon, 1, options.training, options.momentum}, x,
      if_given(options.weight), if_given(options.bias), options.running_mean,
      options.running_variance);
}

/// Of each sample's `groups` runs of channels.
template <real T, integer Groups>
[[nodiscard]] var<T> group_norm(
    const var<T>& x, Groups groups,
    const std::type_identity_t<normalization_options<T>>& options = {}) {
  constexpr const char* call = "nn::group_norm";
  return detail::net::standardize(call, detail::norm_kind::group, x, options,
                                  detail::net::layer_size(call, "groups", groups));
}

/// Along the last axis.
template <real T>
[[nodiscard]] var<T> layer_norm(
    const var<T>& x, const std::type_identity_t<normalization_options<T>>& options = {}) {
  return detail::net::standardize("nn::layer_norm", detail::norm_kind::layer, x, options);
}

template <real T>
[[nodiscard]] var<T> rms_norm(const var<T>& x,
                              const std::type_identity_t<normalization_options<T>>& options = {}) {
  return detail::net::standardize("nn::rms_norm", detail::norm_kind::rms, x, options);
}

}  // namespace SAMEBITS_ABI

/// What the norms' layers share. The weight starts as ones and the bias as zeros, so they take no
/// `rng`.
template <real T>
class normalization_layer {
 public:
  [[nodiscard]] SAMEBITS_API parameter<T>& weight() const {
    return detail::net::optional_part(call_, "weight", weight_);
  }
  [[nodiscard]] SAMEBITS_API parameter<T>& bias() const {
    return detail::net::optional_part(call_, "bias", bias_);
  }

 protected:
  template <integer Size, integer Groups = int>
  SAMEBITS_API normalization_layer(const char* call, detail::norm_kind kind, parameters<T>& all,
                                   const std::string& name, Size size,
                                   const normalization_layer_options& options, Groups groups = 1)
      : call_(call),
        size_(detail::net::layer_size(call, "the size", size)),
        how_{kind, options.epsilon, detail::net::layer_size(call, "groups", groups), false,
             options.momentum} {
    if (size_ % how_.groups != 0) {
      detail::fail(call, size_, " channels do not make ", how_.groups, " equal groups");
    }
    if (!options.affine) return;
    weight_ = with_ones(all.add(name + ".weight", {size_}));
    if (options.bias && kind != detail::norm_kind::rms) bias_ = &all.add(name + ".bias", {size_});
  }

  SAMEBITS_API static parameter<T>* with_ones(parameter<T>& p) {
    p.value().assign(std::vector<T>(p.shape().count(), 1));
    return &p;
  }

  [[nodiscard]] SAMEBITS_API var<T> apply(const var<T>& x, std::ptrdiff_t axis,
                                          bool training = false, parameter<T>* mean = nullptr,
                                          parameter<T>* variance = nullptr) const {
    const shape& sizes = detail::net::shape_of(call_, x);
    if (sizes[detail::net::axis_of(call_, sizes, axis)] != size_) {
      detail::fail(call_, "x is ", sizes.text(), " but needs a size of ", size_, " on axis ", axis);
    }
    detail::net::norm_settings how = how_;
    how.training = training;
    return detail::net::standardize(call_, how, x, weight_, bias_, mean, variance);
  }

 private:
  const char* call_;
  std::size_t size_;
  detail::net::norm_settings how_;
  parameter<T>* weight_ = nullptr;
  parameter<T>* bias_ = nullptr;
};

/// PyTorch's `BatchNorm1d`, `2d` or `3d`, with the buffers `running_mean` and `running_var`.
template <real T>
class batch_norm_layer : public normalization_layer<T> {
 public:
  template <integer Channels>
  SAMEBITS_API batch_norm_layer(parameters<T>& all, const std::string& name, Channels channels,
                                const normalization_layer_options& options = {})
      : normalization_layer<T>("nn::batch_norm_layer", detail::norm_kind::batch, all, name,
                               channels, options),
        mean_(&all.add_buffer(name + ".running_mean", {channels})),
        variance_(this->with_ones(all.add_buffer(name + ".running_var", {channels}))) {}

  /// Training takes the batch's statistics, and moves the running ones towards them.
  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x, bool training) const {
    return this->apply(x, 1, training, mean_, variance_);
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& running_mean() const noexcept { return *mean_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& running_var() const noexcept { return *variance_; }

 private:
  parameter<T>* mean_;
  parameter<T>* variance_;
};

/// PyTorch's `GroupNorm`.
template <real T>
class group_norm_layer : public normalization_layer<T> {
 public:
  template <integer Groups, integer Channels>
  SAMEBITS_API group_norm_layer(parameters<T>& all, const std::string& name, Groups groups,
                                Channels channels, const normalization_layer_options& options = {})
      : normalization_layer<T>("nn::group_norm_layer", detail::norm_kind::group, all, name,
                               channels, options, groups) {}

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x) const { return this->apply(x, 1); }
};

/// PyTorch's `LayerNorm`, of the last axis.
template <real T>
class layer_norm_layer : public normalization_layer<T> {
 public:
  template <integer Width>
  SAMEBITS_API layer_norm_layer(parameters<T>& all, const std::string& name, Width width,
                                const normalization_layer_options& options = {})
      : normalization_layer<T>("nn::layer_norm_layer", detail::norm_kind::layer, all, name, width,
                               options) {}

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x) const { return this->apply(x, -1); }
};

/// PyTorch's `RMSNorm`, of the last axis.
template <real T>
class rms_norm_layer : public normalization_layer<T> {
 public:
  template <integer Width>
  SAMEBITS_API rms_norm_layer(parameters<T>& all, const std::string& name, Width width,
                              const normalization_layer_options& options = {})
      : normalization_layer<T>("nn::rms_norm_layer", detail::norm_kind::rms, all, name, width,
                               options) {}

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x) const { return this->apply(x, -1); }
};

}  // namespace nn
}  // namespace samebits
