// Resizing, sampling at points, and the gradient of padding. A mode is its enumerator's number.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <samebits/algorithm/grid_sample.hpp>
#include <samebits/algorithm/pad.hpp>
#include <samebits/algorithm/resample.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void resample(const tensor& from, const tensor& to, std::uint8_t mode, bool align_corners,
              bool antialias, const std::array<double, 3>& scales, bool is_gradient) {
  const sb::resample_options options{sb::interpolation{mode}, align_corners, antialias, scales};
  compute(from, [&]<class T>(const context& ctx) {
    is_gradient ? sb::resample_gradient(ctx, from.view<const T>(), to.view<T>(), options)
                : sb::resample(ctx, from.view<const T>(), to.view<T>(), options);
  });
}

void grid_sample(const tensor& x, const tensor& grid, const tensor& out, std::uint8_t mode,
                 std::uint8_t padding, bool align_corners) {
  compute(x, [&]<class T>(const context& ctx) {
    sb::grid_sample(ctx, x.view<const T>(), grid.view<const T>(), out.view<T>(),
                    {sb::interpolation{mode}, sb::grid_padding{padding}, align_corners});
  });
}

void grid_sample_gradient(const tensor& x, const tensor& grid, const tensor& dy,
                          const std::optional<tensor>& dx, const tensor& dgrid, std::uint8_t mode,
                          std::uint8_t padding, bool align_corners) {
  const sb::grid_sample_options options{sb::interpolation{mode}, sb::grid_padding{padding},
                                        align_corners};
  compute(x, [&]<class T>(const context& ctx) {
    const auto image = x.view<const T>();
    const auto points = grid.view<const T>();
    const auto d = dy.view<const T>();
    dx ? sb::grid_sample_gradient(ctx, image, points, d, dx->view<T>(), dgrid.view<T>(), options)
       : sb::grid_sample_grid_gradient(ctx, image, points, d, dgrid.view<T>(), options);
  });
}

void pad_gradient(const tensor& dy, const tensor& dx, const sb::per_axis<std::ptrdiff_t>& before,
                  const sb::per_axis<std::ptrdiff_t>& after, std::uint8_t mode) {
  compute(dy, [&]<class T>(const context& ctx) {
    sb::pad_gradient(ctx, dy.view<const T>(), dx.view<T>(), {before, after, sb::pad_mode{mode}});
  });
}

void add_resampling(nb::module_& m) {
  m.def("resample", resample);
  m.def("grid_sample", grid_sample);
  m.def("grid_sample_gradient", grid_sample_gradient);
  m.def("pad_gradient", pad_gradient);
}

const part resampling_part{"layers", add_resampling};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
