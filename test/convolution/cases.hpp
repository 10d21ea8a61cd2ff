// Seeded convolutions in any layout, with their expected bits, for the host's and the GPU's tests.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/convolution.hpp>

#include "reference/convolution.hpp"
#include "reference/tensor.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/layouts.hpp"

namespace convolution_test {

namespace sb = samebits;
using problem = reference::convolution_problem;
using reference::sizes;
using test::storage;

/// The tensors of a trial. The results come last.
enum role : std::uint8_t { x, weight, y, y_bias, x_bias, out, x_out, weight_out, roles };

inline sb::convolution_options options_of(const problem& p) {
  sb::convolution_options options{.groups = p.groups};
  for (const auto& axis : p.axes) {
    options.stride.push_back(axis.stride);
    options.padding.push_back(axis.before);
    options.dilation.push_back(axis.dilation);
    options.padding_after.push_back(axis.after);
  }
  return options;
}

inline std::array<sizes, roles> shapes_of(const problem& p) {
  sizes of_x{p.samples, p.groups * p.channels};
  sizes of_weight{p.groups * p.filters, p.channels};
  sizes of_y{p.samples, p.groups * p.filters};
  for (const auto& axis : p.axes) {
    of_x.push_back(axis.input);
    of_weight.push_back(axis.taps);
    of_y.push_back(axis.output());
  }
  return {of_x, of_weight, of_y, {of_y[1]}, {of_x[1]}, of_y, of_x, of_weight};
}

/// With `storage::any` the axes are always shuffled, and gaps are small.
inline test::placement placed(const sizes& shape, storage how, test::dice& roll) {
  if (how != storage::any) return {shape, how, roll};
  sizes order;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    order.push_back(axis);
    std::swap(order.back(), order[roll.below(order.size())]);
  }
  sizes strides = shape;
  for (std::size_t stride = 1; const std::size_t axis : order) {
    if (roll.below(4) == 0) ++stride;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {shape, strides};
}

/// A convolution, its transpose and its weights' gradient.
template <class Stored>
class trial {
 public:
  using T = std::conditional_t<std::is_same_v<Stored, double>, double, float>;

  /// With `specials`, a few inputs are zeros, infinite, NaN and so on.
  trial(const problem& p, std::uint64_t seed, bool biased = true, bool specials = false)
      : p_(p), shapes_(shapes_of(p)), biased_(biased), roll_{seed} {
    const std::vector<T> edges = test::edge_values<T>();
    for (std::size_t i = 0; i < out; ++i) {
      std::size_t count = 1;
      for (const std::size_t size : shapes_[i]) count *= size;
      values_[i] = test::order_sensitive<T>(count, seed + i, 2);
      for (T& value : values_[i]) {
        if (specials && roll_.below(count) < 2) value = edges[roll_.below(edges.size())];
        value = static_cast<T>(static_cast<Stored>(value));
      }
    }
    const std::vector<T> none;
    values_[out] =
        reference::convolution(p, values_[x], values_[weight], biased ? values_[y_bias] : none);
    values_[x_out] = reference::transposed_convolution(p, values_[y], values_[weight],
                                                       biased ? values_[x_bias] : none);
    values_[weight_out] = reference::convolution_weight_gradient(p, values_[x], values_[y]);
  }

  [[nodiscard]] const std::vector<T>& values(role which) const { return values_[which]; }

  /// `memory.put(role, values)` gives the address of a copy, and `memory.get(role)` reads it back.
  template <class Context, class Memory>
  void check(const Context& ctx, storage how, Memory& memory) {
    std::array<sb::tensor_view<Stored>, roles> views;
    std::array<std::vector<Stored>, roles> expected;
    for (std::size_t i = 0; i < roles; ++i) {
      const test::placement tensor = placed(shapes_[i], how, roll_);
      const std::vector<Stored> blank(tensor.room, Stored{77.0F});
      expected[i] = blank;
      for (std::size_t j = 0; j < tensor.places.size(); ++j) {
        expected[i][tensor.places[j]] = static_cast<Stored>(values_[i][j]);
      }
      views[i] = {memory.put(i, i < out ? expected[i] : blank), tensor.shape, tensor.strides};
    }
    const sb::convolution_options options = options_of(p_);
    if (biased_) {
      sb::convolution(ctx, views[x], views[weight], views[y_bias], views[out], options);
      sb::transposed_convolution(ctx, views[y], views[weight], views[x_bias], views[x_out],
                                 options);
    } else {
      sb::convolution(ctx, views[x], views[weight], views[out], options);
      sb::convolution_input_gradient(ctx, views[y], views[weight], views[x_out], options);
    }
    sb::convolution_weight_gradient(ctx, views[x], views[y], views[weight_out], options);
    for (std::size_t result = out; result < roles; ++result) {
      CAPTURE(result);
      CAPTURE(how);
      CHECK(test::difference(memory.get(result), expected[result]) == "");
    }
  }

 private:
  problem p_;
  std::array<sizes, roles> shapes_;
  bool biased_;
  test::dice roll_;
  std::array<std::vector<T>, roles> values_;
};

/// With about `most` multiply-adds at most.
inline problem some_problem(test::dice& roll, std::size_t most) {
  for (;;) {
    problem p{1 + roll.size(3),
              roll.below(2) == 0 ? 1 : 1 + roll.size(5),
              1 + roll.size(6),
              1 + roll.size(6),
              {}};
    bool fits = true;
    for (std::size_t rank = 1 + roll.below(3); rank != 0; --rank) {
      const reference::convolution_axis a{1 + roll.size(6), 1 + roll.size(3), 1 + roll.size(2),
                                          roll.size(2),     roll.size(2),     1 + roll.size(3)};
      fits = fits && a.input + a.before + a.after > (a.taps - 1) * a.dilation;
      p.axes.push_back(a);
    }
    if (!fits) continue;
    const auto [inputs, taps, outputs] = p.inputs_taps_and_outputs();
    const std::size_t work = p.samples * p.groups * p.channels * p.filters * taps;
    if (work * (inputs + outputs) <= 2 * most) return p;
  }
}

/// Samples, groups, channels, filters; for each axis input, taps, stride, before, after, dilation.
inline std::vector<problem> chosen_problems() {
  return {
      {1, 1, 1, 1, {{}}},
      {0, 1, 2, 3, {{4, 3}}},
      {2, 2, 0, 3, {{4, 3, 2}}},
      {2, 2, 3, 0, {{4, 3, 2}}},
      {1, 1, 100, 9, {{2, 3, 1, 1, 1}, {3, 3, 1, 1, 1}}},   // four runs, in two boxes of taps
      {1, 1, 9, 170, {{3, 3, 2, 1, 1}, {4, 3, 2, 1, 1}}},   // phases of one to three runs
      {3, 1, 2, 10, {{19, 3, 1, 1, 1}, {23, 1}}},           // six runs of positions
      {2, 19, 1, 1, {{13, 3, 1, 1, 1}, {11, 3, 1, 0, 2}}},  // depthwise
      {1, 37, 1, 1, {{4, 3, 2, 1, 1}, {15, 4, 2, 2, 1}}},
      {1, 33, 1, 2, {{7, 5, 2, 2, 2}, {9, 3, 2, 1, 1}}},
      {1, 1, 2, 2, {{1500, 1300, 23, 40, 3}}},  // a filter longer than a box
      {1, 1, 1, 2, {{5, 9, 2, 3, 3}, {8, 9, 3, 1, 2}, {10, 9, 2}}},
      {1, 1, 2, 3, {{40, 3, 1, 100000, 100000, 100000}}},
      {1, 2, 1, 1, {{3, 2, 1000000000, 1000000000, 1000000001}}},
      {2, 1, 3, 9, {{31, 4, 6, 5, 2, 4}}},                // phases without taps
      {19, 1, 1, 2, {{5, 3, 2, 1, 1}, {9, 3, 1, 1, 1}}},  // samples in the lanes
      {2, 1, 3, 300, {{8, 4, 4}, {21, 7, 7}}},            // patches
      {2, 1, 3, 5, {{4, 2, 2}, {3, 3, 3}, {90, 9, 9}}},
      {3, 1, 1, 4, {{140, 35, 35}}},
      {1, 1, 1, 1, {{40000, 2}}},  // 157 runs
  };
}

}  // namespace convolution_test
