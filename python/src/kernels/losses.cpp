// The losses of classes and of binary answers.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <cstdint>
#include <optional>

#include <samebits/algorithm/losses.hpp>

#include "layers.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// From PyTorch's number for it.
sb::loss_reduction loss_reduction_of(std::int64_t code) noexcept {
  return code == 0   ? sb::loss_reduction::none
         : code == 1 ? sb::loss_reduction::mean
                     : sb::loss_reduction::sum;
}

void nll_loss(const tensor& logs, const tensor& labels, const tensor& out,
              const std::optional<tensor>& weight, std::int64_t reduction, std::int64_t ignored) {
  const sb::class_loss_options options{optional_reals(weight), ignored,
                                       loss_reduction_of(reduction)};
  compute(logs, [&]<class T>(const context& ctx) {
    sb::nll_loss(ctx, logs.view<const T>(), labels.view<const std::int64_t>(), out.view<T>(),
                 options);
  });
}

void nll_loss_gradient(const tensor& labels, const tensor& dy, const tensor& dx,
                       const std::optional<tensor>& weight, std::int64_t reduction,
                       std::int64_t ignored) {
  const sb::class_loss_options options{optional_reals(weight), ignored,
                                       loss_reduction_of(reduction)};
  compute(dy, [&]<class T>(const context& ctx) {
    sb::nll_loss_gradient(ctx, labels.view<const std::int64_t>(), dy.view<const T>(), dx.view<T>(),
                          options);
  });
}

void binary_loss(const tensor& x, const tensor& targets, const tensor& out,
                 const std::optional<tensor>& weight, const std::optional<tensor>& pos_weight,
                 std::int64_t reduction, bool takes_logits) {
  const sb::binary_loss_options options{optional_reals(weight), loss_reduction_of(reduction),
                                        optional_reals(pos_weight)};
  compute(x, [&]<class T>(const context& ctx) {
    const auto t = targets.view<const T>();
    takes_logits
        ? sb::binary_cross_entropy_with_logits(ctx, x.view<const T>(), t, out.view<T>(), options)
        : sb::binary_cross_entropy(ctx, x.view<const T>(), t, out.view<T>(), options);
  });
}

void binary_loss_gradient(const tensor& x, const tensor& targets, const tensor& dy,
                          const tensor& dx, const std::optional<tensor>& weight,
                          std::int64_t reduction) {
  const sb::binary_loss_options options{optional_reals(weight), loss_reduction_of(reduction)};
  compute(x, [&]<class T>(const context& ctx) {
    sb::binary_cross_entropy_gradient(ctx, x.view<const T>(), targets.view<const T>(),
                                      dy.view<const T>(), dx.view<T>(), options);
  });
}

void add_losses(nb::module_& m) {
  m.def("nll_loss", nll_loss);
  m.def("nll_loss_gradient", nll_loss_gradient);
  m.def("binary_loss", binary_loss);
  m.def("binary_loss_gradient", binary_loss_gradient);
}

const part losses_part{"layers", add_losses};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
