// Reductions and scans over axes beside PyTorch's, with the same layout.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

/// In the order of pytorch/axes.py.
enum class axis_call : std::uint8_t {
  sum,
  mean,
  variance,
  norm,
  max,
  argmax,
  scan,
  product,
  logsumexp
};

/// Batch, channels, height and width.
struct axis_shape {
  const char* name;
  sb::per_axis<> shape;
  sb::per_axis<std::ptrdiff_t> axes;
  bool channels_last = false;
};

template <class Stored>
void compare_axes(trial& t, axis_call call, axis_shape s, int threads) {
  std::vector<std::size_t> arguments{static_cast<std::size_t>(call), sizeof(Stored),
                                     s.channels_last ? 1U : 0U};
  for (std::size_t i = 0; i < 4; ++i) arguments.push_back(s.shape[i] = fit(s.shape[i], 8));
  arguments.insert(arguments.end(), s.axes.begin(), s.axes.end());
  const sb::per_axis<>& n = s.shape;
  auto values = uniform_values<float>(n[0] * n[1] * n[2] * n[3], -1, 1, 1);
  if (call == axis_call::product) {
    for (float& value : values) value = 1 + value / 100;
  }
  const std::vector<Stored> elements(values.begin(), values.end());
  const auto x =
      s.channels_last
          ? sb::tensor_view{elements.data(), n, {n[1] * n[2] * n[3], 1, n[1] * n[3], n[1]}}
          : sb::tensor_view{elements.data(), n};
  std::vector<Stored> results(elements.size());
  std::vector<std::int64_t> positions(call == axis_call::argmax ? elements.size() : 0);
  const sb::tensor_view out{results.data(),
                            call == axis_call::scan ? n : sb::reduced_shape(n, s.axes)};
  const sb::context<> ctx = context_for(threads);
  const side our_side = ours([&] {
    switch (call) {
      case axis_call::sum:
        return sb::axis_sum(ctx, x, s.axes, out);
      case axis_call::mean:
        return sb::axis_mean(ctx, x, s.axes, out);
      case axis_call::variance:
        return sb::axis_variance(ctx, x, s.axes, out, 1);
      case axis_call::norm:
        return sb::axis_norm(ctx, x, s.axes, out);
      case axis_call::max:
        return sb::axis_max(ctx, x, s.axes, out);
      case axis_call::argmax:
        return sb::axis_argmax(ctx, x, s.axes, sb::tensor_view{positions.data(), out.shape()});
      case axis_call::scan:
        return sb::axis_inclusive_scan(ctx, x, s.axes[0], out);
      case axis_call::product:
        return sb::axis_product(ctx, x, s.axes, out);
      case axis_call::logsumexp:
        return sb::axis_logsumexp(ctx, x, s.axes, out);
    }
  });
  t.note("µs", 1e6 * t.compare(our_side, torch_sides("axes.step", threads, arguments), threads));
}

template <class Stored = float>
void add_axis_rows(const std::string& name, axis_call call, const std::vector<axis_shape>& shapes) {
  for (const axis_shape& shape : shapes) {
    for (const bool all : {false, true}) {
      add(on_threads("axes", all), name + ", " + shape.name, "float",
          [=](trial& t) { compare_axes<Stored>(t, call, shape, thread_count(all)); });
    }
  }
}

}  // namespace

void add_axes() {
  const axis_shape rows{"rows of 1024", {1, 1, 1024, 1024}, {3}};
  const axis_shape columns{"columns of 1024", {1, 1, 1024, 1024}, {2}};
  const axis_shape threes{"rows of 3", {1, 1, 100'000, 3}, {3}};
  const axis_shape sixteens{"rows of 16", {1, 1, 20'000, 16}, {3}};
  const axis_shape large{"channels, 56²", {8, 64, 56, 56}, {0, 2, 3}};
  const axis_shape large_last{"channels, 56², last", {8, 64, 56, 56}, {0, 2, 3}, true};
  const axis_shape small{"channels, 7²", {32, 512, 7, 7}, {0, 2, 3}};
  const axis_shape small_last{"channels, 7², last", {32, 512, 7, 7}, {0, 2, 3}, true};
  const axis_shape planes{"planes, 7²", {32, 512, 7, 7}, {2, 3}};
  const axis_shape planes_last{"planes, 7², last", {32, 512, 7, 7}, {2, 3}, true};
  const axis_shape tiny{"8 × 8", {1, 1, 8, 8}, {3}};
  add_axis_rows("Sum", axis_call::sum,
                {rows,
                 columns,
                 threes,
                 sixteens,
                 large,
                 large_last,
                 small,
                 small_last,
                 planes,
                 planes_last,
                 {"all", {8, 64, 56, 56}, {0, 1, 2, 3}},
                 {"all, last", {8, 64, 56, 56}, {0, 1, 2, 3}, true},
                 tiny});
  add_axis_rows<sb::bfloat16>("Sum of bfloat16", axis_call::sum, {rows, columns});
  add_axis_rows("Mean", axis_call::mean, {threes, planes, planes_last, tiny});
  add_axis_rows("Variance", axis_call::variance, {rows, threes, large, small_last});
  add_axis_rows("Norm", axis_call::norm, {rows, columns, sixteens});
  add_axis_rows("Maximum", axis_call::max, {rows, columns, threes, planes});
  add_axis_rows("Argmax", axis_call::argmax, {rows, columns, sixteens});
  add_axis_rows("Scan", axis_call::scan, {rows, columns, threes, sixteens});
  add_axis_rows("Product", axis_call::product, {rows});
  add_axis_rows("Logsumexp", axis_call::logsumexp, {rows});
}

}  // namespace bench
