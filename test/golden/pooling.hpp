// Pinned answers of pooling and its gradients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/pooling.hpp>

#include "golden/harness.hpp"
#include "reference/pooling.hpp"
#include "support/data.hpp"

namespace golden::pooling {

namespace sb = samebits;

/// Nine planes of 7 by 9. The result and the gradient make one array. A `size` of 0 is adaptive.
template <class T, class Platform>
void pooling_case(Platform& on, const char* name, std::uint64_t pinned, bool is_maximum, long size,
                  long rows, long columns) {
  constexpr std::size_t inputs = 9 * 7 * 9;
  const auto outputs = static_cast<std::size_t>(9 * rows * columns);
  const std::vector<T> values = test::order_sensitive<T>(inputs + outputs);
  const auto given = on.array(values);
  auto results = on.template zeros<T>(outputs + inputs);
  auto chosen = on.template zeros<std::int32_t>(outputs);
  const sb::tensor_view x{given.data(), {1, 9, 7, 9}};
  const sb::tensor_view out{results.data(), {1, 9, rows, columns}};
  const sb::tensor_view dy{given.data() + std::ptrdiff_t{inputs}, out.shape()};
  const sb::tensor_view dx{results.data() + 9 * rows * columns, x.shape()};
  const sb::tensor_view positions{chosen.data(), out.shape()};
  const sb::pool_options options{{size}, {1, 2}, {1}, {}, true, false};
  if (size == 0) {
    sb::adaptive_average_pool(on.context(), x, out);
    sb::adaptive_average_pool_gradient(on.context(), dy, dx);
  } else if (is_maximum) {
    sb::max_pool(on.context(), x, out, positions, options);
    sb::max_pool_gradient(on.context(), positions, dy, dx, options);
  } else {
    sb::average_pool(on.context(), x, out, options);
    sb::average_pool_gradient(on.context(), dy, dx, options);
  }
  on.check(name, pinned, results, [&] {
    const reference::pool_problem p{
        1, 9, {{7, rows, size, 1, 1}, {9, columns, size, 2, 1}}, true, false};
    const auto middle = values.begin() + inputs;
    auto all = reference::pool<T>(p, is_maximum, {values.begin(), middle}, {middle, values.end()});
    all.out.insert(all.out.end(), all.gradient.begin(), all.gradient.end());
    return all.out;
  });
}

template <class Platform>
void run(Platform& on) {
  pooling_case<float>(on, "max_pool", 0xb03aa2867b6af558, true, 4, 6, 5);
  pooling_case<float>(on, "average_pool", 0x185d552fc2716595, false, 4, 6, 5);
  pooling_case<float>(on, "adaptive_average_pool", 0x709caed8933fcd0c, false, 0, 3, 4);
  pooling_case<float>(on, "the average of whole planes", 0x4526c944d1eff0d6, false, 0, 1, 1);
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  pooling_case<double>(on, "average_pool of double", 0x35a769f8a57402c9, false, 4, 6, 5);
#endif
}

}  // namespace golden::pooling
