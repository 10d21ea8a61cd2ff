// resample, pad and grid_sample, and their gradients, beside PyTorch.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/grid_sample.hpp>
#include <samebits/algorithm/pad.hpp>
#include <samebits/algorithm/resample.hpp>

#include "compare.hpp"
#include "data.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

enum class resampling_kind : std::uint8_t { resample, pad, grid_sample };

/// Of square planes.
struct resampling_row {  // NOLINT(clang-analyzer-optin.performance.Padding): in the order of a row
  const char* name;
  resampling_kind kind;
  std::size_t mode;  // the number of an interpolation or a pad_mode
  std::size_t channels;
  std::size_t side;
  std::size_t out_side;
  bool antialias = false;
};

constexpr std::size_t resampled_batch = 2;

/// Points that turn and shrink the plane a little.
std::vector<float> turned_grid(std::size_t side) {
  const auto centre = [&](std::size_t i) {
    return static_cast<float>(2 * (i % side) + 1) / static_cast<float>(side) - 1;
  };
  std::vector<float> grid;
  for (std::size_t i = 0; i < resampled_batch * side * side; ++i) {
    grid.push_back(0.95F * centre(i) + 0.15F * centre(i / side));
    grid.push_back(0.95F * centre(i / side) - 0.15F * centre(i));
  }
  return grid;
}

void compare_resampling(trial& t, resampling_row row, bool last, bool backward, int threads) {
  row.side = fit(row.side, 6);
  row.out_side = fit(row.out_side, 8);
  const std::size_t c = row.channels;
  std::vector<float> arrays[4];
  sb::tensor_view<float> views[4];  // x, its gradient, out, and its gradient
  for (std::size_t i = 0; i < 4; ++i) {
    const std::size_t n = i < 2 ? row.side : row.out_side;
    arrays[i] = uniform_values<float>(resampled_batch * c * n * n, 0, 1);
    const sb::per_axis<> shape{resampled_batch, c, n, n};
    views[i] = {arrays[i].data(), shape};
    if (last) views[i] = {arrays[i].data(), shape, {c * n * n, 1, c * n, c}};
  }
  std::vector<float> points[]{turned_grid(row.out_side), turned_grid(row.out_side)};
  const sb::tensor_view grid{points[0], {resampled_batch, row.out_side, row.out_side, 2}};
  const sb::tensor_view grid_gradient{points[1], grid.shape()};
  const auto mode = static_cast<sb::interpolation>(row.mode);
  const sb::resample_options resizing{.mode = mode, .antialias = row.antialias};
  const sb::pad_options padding{{1, 1}, {1, 1}, static_cast<sb::pad_mode>(row.mode)};
  const auto ctx = context_for(threads);
  const side our_side = ours([&] {
    const auto& [x, dx, out, g] = views;
    if (row.kind == resampling_kind::resample) {
      backward ? sb::resample_gradient(ctx, g, dx, resizing) : sb::resample(ctx, x, out, resizing);
    } else if (row.kind == resampling_kind::pad) {
      backward ? sb::pad_gradient(ctx, g, dx, padding) : sb::pad(ctx, x, out, padding);
    } else if (backward) {
      sb::grid_sample_gradient(ctx, x, grid, g, dx, grid_gradient, {mode});
    } else {
      sb::grid_sample(ctx, x, grid, out, {mode});
    }
  });
  const std::vector<side> peers =
      torch_sides("resampling.step", threads,
                  {static_cast<std::size_t>(row.kind), row.mode, row.antialias ? 1U : 0U,
                   resampled_batch, c, row.side, row.out_side, last ? 1U : 0U, backward ? 1U : 0U});
  t.note("µs", 1e6 * t.compare(our_side, peers, threads));
}

}  // namespace

void add_resampling() {
  using kind = resampling_kind;
  static constexpr resampling_row rows[]{
      {"Nearest, features, 32 to 64", kind::resample, 0, 64, 32, 64},
      {"Linear, features, 32 to 64", kind::resample, 2, 64, 32, 64},
      {"Linear, features, 64 to 32", kind::resample, 2, 64, 64, 32},
      {"Cubic with antialias, images, 400 to 224", kind::resample, 3, 3, 400, 224, true},
      {"Reflecting pad, features of 56", kind::pad, 1, 64, 56, 58},
      {"Linear grid, images of 128", kind::grid_sample, 2, 3, 128, 128},
      {"Linear grid, features of 48", kind::grid_sample, 2, 64, 48, 48}};
  for (const resampling_row& row : rows) {
    for (const bool backward : {false, true}) {
      for (const bool last : {false, true}) {
        const std::string name = std::string{row.name} + (backward ? ", gradient" : "") +
                                 (last ? ", channels last" : "");
        for (const bool all : {false, true}) {
          add(on_threads("resampling", all), name, "float",
              [=](trial& t) { compare_resampling(t, row, last, backward, thread_count(all)); });
        }
      }
    }
  }
}

}  // namespace bench
