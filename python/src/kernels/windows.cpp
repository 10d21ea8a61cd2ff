// Convolution and pooling.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>

#include <samebits/algorithm/convolution.hpp>
#include <samebits/algorithm/pooling.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// With a sign, so that the library names the cause if one is negative.
using window_sizes = sb::per_axis<std::ptrdiff_t>;

/// The fields of the library's options, in their order.
using filter_fields =
    std::tuple<window_sizes, window_sizes, window_sizes, std::size_t, window_sizes>;
using pool_fields =
    std::tuple<window_sizes, window_sizes, window_sizes, window_sizes, bool, bool, std::int64_t>;

template <class Options, class Fields>
Options window_options(const Fields& fields) {
  return std::apply([](const auto&... each) { return Options{each...}; }, fields);
}

sb::per_axis<> convolved_shape(const tensor& x, const tensor& weight, const filter_fields& fields,
                               const std::optional<window_sizes>& output_padding) {
  const auto options = window_options<sb::convolution_options>(fields);
  return output_padding
             ? sb::transposed_convolution_shape(x.shape(), weight.shape(), options, *output_padding)
             : sb::convolution_shape(x.shape(), weight.shape(), options);
}

void convolve(const tensor& x, const tensor& weight, const std::optional<tensor>& bias,
              const tensor& out, const filter_fields& fields, bool is_transposed) {
  const auto options = window_options<sb::convolution_options>(fields);
  compute(x, [&]<class T>(const context& ctx) {
    const auto call = [&](const auto&... all) {
      is_transposed ? sb::transposed_convolution(ctx, all..., out.view<T>(), options)
                    : sb::convolution(ctx, all..., out.view<T>(), options);
    };
    bias ? call(x.view<const T>(), weight.view<const T>(), bias->view<const T>())
         : call(x.view<const T>(), weight.view<const T>());
  });
}

void convolution_input_gradient(const tensor& dy, const tensor& weight, const tensor& dx,
                                const filter_fields& fields) {
  const auto options = window_options<sb::convolution_options>(fields);
  compute(dy, [&]<class T>(const context& ctx) {
    sb::convolution_input_gradient(ctx, dy.view<const T>(), weight.view<const T>(), dx.view<T>(),
                                   options);
  });
}

void convolution_weight_gradient(const tensor& x, const tensor& dy, const tensor& out,
                                 const filter_fields& fields) {
  const auto options = window_options<sb::convolution_options>(fields);
  compute(x, [&]<class T>(const context& ctx) {
    sb::convolution_weight_gradient(ctx, x.view<const T>(), dy.view<const T>(), out.view<T>(),
                                    options);
  });
}

sb::per_axis<> pooled_shape(const tensor& x, const pool_fields& fields) {
  return sb::pool_shape(x.shape(), window_options<sb::pool_options>(fields));
}

void max_pool(const tensor& x, const tensor& out, const tensor& positions,
              const std::optional<pool_fields>& fields) {
  const auto at = positions.view<std::int64_t>();
  compute(x, [&]<class T>(const context& ctx) {
    fields ? sb::max_pool(ctx, x.view<const T>(), out.view<T>(), at,
                          window_options<sb::pool_options>(*fields))
           : sb::adaptive_max_pool(ctx, x.view<const T>(), out.view<T>(), at);
  });
}

void max_pool_gradient(const tensor& positions, const tensor& dy, const tensor& dx,
                       const std::optional<pool_fields>& fields) {
  const auto at = positions.view<const std::int64_t>();
  compute(dy, [&]<class T>(const context& ctx) {
    fields ? sb::max_pool_gradient(ctx, at, dy.view<const T>(), dx.view<T>(),
                                   window_options<sb::pool_options>(*fields))
           : sb::adaptive_max_pool_gradient(ctx, at, dy.view<const T>(), dx.view<T>());
  });
}

void average_pool(const tensor& x, const tensor& out, const std::optional<pool_fields>& fields) {
  compute(x, [&]<class T>(const context& ctx) {
    fields ? sb::average_pool(ctx, x.view<const T>(), out.view<T>(),
                              window_options<sb::pool_options>(*fields))
           : sb::adaptive_average_pool(ctx, x.view<const T>(), out.view<T>());
  });
}

void average_pool_gradient(const tensor& dy, const tensor& dx,
                           const std::optional<pool_fields>& fields) {
  compute(dy, [&]<class T>(const context& ctx) {
    fields ? sb::average_pool_gradient(ctx, dy.view<const T>(), dx.view<T>(),
                                       window_options<sb::pool_options>(*fields))
           : sb::adaptive_average_pool_gradient(ctx, dy.view<const T>(), dx.view<T>());
  });
}

void add_windows(nb::module_& m) {
  m.def("convolved_shape", convolved_shape);
  m.def("convolve", convolve);
  m.def("convolution_input_gradient", convolution_input_gradient);
  m.def("convolution_weight_gradient", convolution_weight_gradient);
  m.def("pooled_shape", pooled_shape);
  m.def("max_pool", max_pool);
  m.def("max_pool_gradient", max_pool_gradient);
  m.def("average_pool", average_pool);
  m.def("average_pool_gradient", average_pool_gradient);
}

const part windows_part{"layers", add_windows};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
