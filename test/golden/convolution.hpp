// Pinned answers of convolution, its transpose and its weights' gradient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/convolution.hpp>

#include "golden/harness.hpp"
#include "reference/convolution.hpp"
#include "support/data.hpp"

namespace golden::convolution {

namespace sb = samebits;

/// One sample of two axes. The inputs make one array, whose start is also the bias, and so do the
/// results.
template <class T, class Platform>
void convolution_case(Platform& on, const char* name, std::uint64_t pinned,
                      const reference::convolution_problem& p) {
  const auto [inputs, taps, outputs] = p.inputs_taps_and_outputs();
  const std::size_t channels = p.groups * p.channels;
  const std::size_t filters = p.groups * p.filters;
  const std::size_t of_y = filters * outputs;
  const std::size_t of_x = channels * inputs;
  const std::vector<T> values = test::order_sensitive<T>(of_y + of_x + filters * p.channels * taps);
  const auto given = on.array(values);
  auto results = on.template zeros<T>(values.size());
  const reference::convolution_axis& a = p.axes[0];
  const reference::convolution_axis& b = p.axes[1];
  const auto from = [](auto& array, std::size_t first, const sb::per_axis<>& shape) {
    return sb::tensor_view{array.data() + static_cast<std::ptrdiff_t>(first), shape};
  };
  const auto y = [&](auto& array) { return from(array, 0, {1, filters, a.output(), b.output()}); };
  const auto x = [&](auto& array) { return from(array, of_y, {1, channels, a.input, b.input}); };
  const auto weight = [&](auto& array) {
    return from(array, of_y + of_x, {filters, p.channels, a.taps, b.taps});
  };
  const sb::convolution_options options{{a.stride, b.stride},
                                        {a.before, b.before},
                                        {a.dilation, b.dilation},
                                        p.groups,
                                        {a.after, b.after}};
  sb::convolution(on.context(), x(given), weight(given), from(given, 0, {filters}), y(results),
                  options);
  sb::transposed_convolution(on.context(), y(given), weight(given), from(given, 0, {channels}),
                             x(results), options);
  sb::convolution_weight_gradient(on.context(), x(given), y(given), weight(results), options);
  on.check(name, pinned, results, [&] {
    const std::vector<T> ys(values.data(), values.data() + of_y);
    const std::vector<T> xs(values.data() + of_y, values.data() + of_y + of_x);
    const std::vector<T> weights(values.data() + of_y + of_x, values.data() + values.size());
    std::vector<T> all = reference::convolution(p, xs, weights, values);
    for (const std::vector<T>& more : {reference::transposed_convolution(p, ys, weights, values),
                                       reference::convolution_weight_gradient(p, xs, ys)}) {
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  });
}

template <class Platform>
void run(Platform& on) {
  convolution_case<float>(on, "convolution, three runs of taps", 0x577eea01ea67862f,
                          {1, 1, 60, 9, {{3, 3, 1, 1, 0}, {3, 3, 1, 1, 1}}});
  convolution_case<float>(on, "convolution, phases of one to three runs", 0x8a0bd14ac9aaaa02,
                          {1, 1, 2, 140, {{4, 3, 2, 1, 1}, {3, 3, 2, 1, 1}}});
  convolution_case<float>(on, "depthwise convolution, three runs of positions", 0xa19482e9e8350403,
                          {1, 3, 1, 1, {{23, 3, 1, 2, 2, 2}, {25, 2, 1, 0, 1}}});
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  convolution_case<double>(on, "convolution of double, in groups", 0xc07c15185c065682,
                           {1, 2, 30, 5, {{7, 3, 2, 1, 1}, {6, 3, 3, 2, 2, 2}}});
#endif
}

}  // namespace golden::convolution
