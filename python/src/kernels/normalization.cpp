// The norms and softmaxes.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <cstddef>
#include <optional>

#include <samebits/algorithm/batch_norm.hpp>
#include <samebits/algorithm/group_norm.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>

#include "layers.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void softmax_of_rows(const tensor& x, const tensor& out, bool takes_log) {
  compute(x, [&]<class T>(const context& ctx) {
    takes_log ? sb::log_softmax(ctx, x.view<const T>(), out.view<T>())
              : sb::softmax(ctx, x.view<const T>(), out.view<T>());
  });
}

void softmax_gradient(const tensor& y, const tensor& dy, const tensor& dx, bool takes_log) {
  compute(y, [&]<class T>(const context& ctx) {
    takes_log ? sb::log_softmax_gradient(ctx, y.view<const T>(), dy.view<const T>(), dx.view<T>())
              : sb::softmax_gradient(ctx, y.view<const T>(), dy.view<const T>(), dx.view<T>());
  });
}

auto saved_statistic(const std::optional<tensor>& x) {
  return option_of<sb::optional_tensor<float, double>, float, double>(x);
}

/// With `groups` it is group norm. Otherwise it is layer norm, or without `mean` RMS norm.
void normalize_sets(const tensor& x, const tensor& out, std::optional<std::size_t> groups,
                    const std::optional<tensor>& weight, const std::optional<tensor>& bias,
                    double epsilon, const std::optional<tensor>& mean, const tensor& inverse) {
  const sb::normalization_options options{optional_reals(weight), optional_reals(bias), epsilon,
                                          saved_statistic(mean), saved_statistic(inverse)};
  compute(x, [&]<class T>(const context& ctx) {
    if (groups) return sb::group_norm(ctx, x.view<const T>(), *groups, out.view<T>(), options);
    mean ? sb::layer_norm(ctx, x.view<const T>(), out.view<T>(), options)
         : sb::rms_norm(ctx, x.view<const T>(), out.view<T>(), options);
  });
}

/// `x` holds the type of the arithmetic. The epsilon is 0.
void normalize_sets_gradient(const tensor& x, const tensor& dy, std::optional<std::size_t> groups,
                             const std::optional<tensor>& weight, const std::optional<tensor>& mean,
                             const tensor& inverse, const std::optional<tensor>& dx,
                             const std::optional<tensor>& dweight,
                             const std::optional<tensor>& dbias) {
  const sb::normalization_options options{
      optional_reals(weight), {}, 0.0, saved_statistic(mean), saved_statistic(inverse)};
  const sb::normalization_gradients into{optional_reals(dx), optional_reals(dweight),
                                         optional_reals(dbias)};
  compute(dy, [&]<class T>(const context& ctx) {
    const auto wide = x.view<const sb::arithmetic_t<T>>();
    const auto d = dy.view<const T>();
    if (groups) return sb::group_norm_gradient(ctx, wide, *groups, d, into, options);
    mean ? sb::layer_norm_gradient(ctx, wide, d, into, options)
         : sb::rms_norm_gradient(ctx, wide, d, into, options);
  });
}

void batch_norm(const tensor& x, const tensor& out, const std::optional<tensor>& weight,
                const std::optional<tensor>& bias, const std::optional<tensor>& running_mean,
                const std::optional<tensor>& running_variance, bool training, double momentum,
                double epsilon, const std::optional<tensor>& mean,
                const std::optional<tensor>& inverse) {
  const sb::batch_norm_options options{optional_reals(weight),
                                       optional_reals(bias),
                                       optional_reals(running_mean),
                                       optional_reals(running_variance),
                                       training,
                                       momentum,
                                       epsilon,
                                       saved_statistic(mean),
                                       saved_statistic(inverse)};
  compute(x, [&]<class T>(const context& ctx) {
    sb::batch_norm(ctx, x.view<const T>(), out.view<T>(), options);
  });
}

/// `mean` and `spread` are the saved mean and inverse deviation in training, and otherwise the
/// running mean and variance.
void batch_norm_gradient(const tensor& x, const tensor& dy, const std::optional<tensor>& weight,
                         bool training, double epsilon, const std::optional<tensor>& mean,
                         const std::optional<tensor>& spread, const std::optional<tensor>& dx,
                         const std::optional<tensor>& dweight, const std::optional<tensor>& dbias) {
  sb::batch_norm_options options{
      .weight = optional_reals(weight), .training = training, .epsilon = epsilon};
  if (training) {
    options.mean = saved_statistic(mean);
    options.inverse_deviation = saved_statistic(spread);
  } else {
    options.running_mean = optional_reals(mean);
    options.running_variance = optional_reals(spread);
  }
  const sb::normalization_gradients into{optional_reals(dx), optional_reals(dweight),
                                         optional_reals(dbias)};
  compute(x, [&]<class T>(const context& ctx) {
    sb::batch_norm_gradient(ctx, x.view<const T>(), dy.view<const T>(), into, options);
  });
}

void add_normalization(nb::module_& m) {
  m.def("softmax", softmax_of_rows);
  m.def("softmax_gradient", softmax_gradient);
  m.def("normalize", normalize_sets);
  m.def("normalize_gradient", normalize_sets_gradient);
  m.def("batch_norm", batch_norm);
  m.def("batch_norm_gradient", batch_norm_gradient);
}

const part normalization_part{"layers", add_normalization};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
