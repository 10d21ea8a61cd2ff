// Reductions over axes, and scans along one.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/statistics.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/per_axis.hpp>

#include "binding.hpp"
#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

using reduced_axes = sb::per_axis<std::ptrdiff_t>;
using reduced_dims = std::optional<reduced_axes>;

/// To PyTorch no axes are all of them, and a tensor without axes has one.
reduced_axes axes_of_dims(const reduced_dims& dims, std::size_t rank) {
  const auto count = static_cast<std::ptrdiff_t>(std::max<std::size_t>(rank, 1));
  reduced_axes axes;
  for (const std::ptrdiff_t dim : dims.value_or(reduced_axes{})) {
    if (dim < -count || dim >= count) {
      throw std::out_of_range{"Dimension out of range (expected to be in range of [" +
                              std::to_string(-count) + ", " + std::to_string(count - 1) +
                              "], but got " + std::to_string(dim) + ")"};
    }
    const std::ptrdiff_t axis = dim < 0 ? dim + count : dim;
    if (std::find(axes.begin(), axes.end(), axis) != axes.end()) {
      throw std::runtime_error{"dim " + std::to_string(axis) +
                               " appears multiple times in the list of dims"};
    }
    axes.push_back(axis);
  }
  if (axes.size() == 0) {
    for (std::ptrdiff_t axis = 0; axis < count; ++axis) axes.push_back(axis);
  }
  return rank == 0 ? reduced_axes{} : axes;
}

/// A new tensor that `call(ctx, x, axes, out)` fills. It holds `Result`, or else what `x` does.
template <class Result = void, class Call>
nb::object reduced_by(const tensor& x, const reduced_dims& dims, bool keep, const Call& call) {
  nb::dlpack::dtype type = x.dtype();
  if (!is_real(type)) throw unsupported{type};
  if constexpr (!std::is_void_v<Result>) type = dtype_of<Result>();
  const reduced_axes axes = axes_of_dims(dims, x.rank());
  const sb::per_axis<> shape = sb::reduced_shape(x.shape(), axes, keep);
  nb::object result = new_tensor(shape, sb::tensor_view{"", shape}.strides(), type, x);
  const borrowed_tensor out = borrow_tensor(result);
  compute(x, [&]<class T>(const context& ctx) {
    call(ctx, x.view<const T>(), axes,
         out.view<std::conditional_t<std::is_void_v<Result>, T, Result>>());
  });
  return result;
}

template <class Result = void, class Call>
void define_reduction(nb::module_& m, const char* name, Call call) {
  m.def(
      name,
      [call](const tensor& x, const reduced_dims& dims, bool keep) {
        return reduced_by<Result>(x, dims, keep, call);
      },
      nb::arg(), nb::arg().none(), nb::arg());
}

template <class Result>
void define_variance(nb::module_& m, const char* name) {
  m.def(
      name,
      [](const tensor& x, const reduced_dims& dims, bool keep, std::size_t correction) {
        return reduced_by<Result>(
            x, dims, keep, [&](const auto&... all) { sb::axis_variance(all..., correction); });
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

void locate_extremes(const tensor& x, std::ptrdiff_t axis, const tensor& out, bool greatest) {
  compute(x, [&]<class T>(const context& ctx) {
    if (greatest) {
      sb::axis_argmax(ctx, x.view<const T>(), {axis}, out.view<std::int64_t>());
    } else {
      sb::axis_argmin(ctx, x.view<const T>(), {axis}, out.view<std::int64_t>());
    }
  });
}

template <class Op, class... Integers>
void scan_axis(const tensor& x, std::ptrdiff_t axis, const tensor& out) {
  compute_one_of<float, double, sb::bfloat16, sb::half, Integers...>(
      x, [&]<class T>(const context& ctx) {
        sb::axis_inclusive_scan(ctx, x.view<const T>(), axis, out.view<T>(), Op{});
      });
}

void add_reductions(nb::module_& m) {
  using enum sb::norm_order;
  define_reduction(m, "sum", [](const auto&... all) { sb::axis_sum(all...); });
  define_reduction(m, "product", [](const auto&... all) { sb::axis_product(all...); });
  define_reduction(m, "mean", [](const auto&... all) { sb::axis_mean(all...); });
  define_reduction(m, "min", [](const auto&... all) { sb::axis_min(all...); });
  define_reduction(m, "max", [](const auto&... all) { sb::axis_max(all...); });
  define_reduction(m, "logsumexp", [](const auto&... all) { sb::axis_logsumexp(all...); });
  define_reduction(m, "norm_one", [](const auto&... all) { sb::axis_norm(all..., one); });
  define_reduction(m, "norm_two", [](const auto&... all) { sb::axis_norm(all..., two); });
  define_reduction(m, "norm_infinity", [](const auto&... all) { sb::axis_norm(all..., infinity); });
  define_variance<void>(m, "variance");
  define_variance<double>(m, "variance_in_double");
  m.def("locate", locate_extremes);
  m.def("running_sum", scan_axis<sb::plus>);
  m.def("running_product", scan_axis<sb::multiplies>);
  m.def("running_min", scan_axis<sb::minimum, std::int64_t>);
  m.def("running_max", scan_axis<sb::maximum, std::int64_t>);
}

const part reductions_part{"reductions", add_reductions};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
