// The step of the fused Adam.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>

#include <array>
#include <cstdint>

#include <samebits/algorithm/optimizer_steps.hpp>

#include "runs.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// `fields` are those of `adam_options`, in their order.
void adam_step(std::int64_t step, const std::array<double, 5>& fields, const tensor& gradient,
               const tensor& weights, const tensor& mean, const tensor& square) {
  const sb::adam_options options{fields[0], fields[1], fields[2], fields[3], fields[4]};
  compute_one_of<float, double>(weights, [&]<class T>(const context& ctx) {
    sb::adam_step(ctx, step, run_of<const T>(gradient), run_of<T>(weights), run_of<T>(mean),
                  run_of<T>(square), options);
  });
}

const part updates_part{"layers", [](nb::module_& m) { m.def("adam_step", adam_step); }};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
