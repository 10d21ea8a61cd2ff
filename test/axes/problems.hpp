// Tensors in many layouts, and the calls over their axes, on any platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>

#include "reference/axes.hpp"
#include "support/data.hpp"
#include "support/layouts.hpp"

namespace axes_test {

namespace sb = samebits;

using sizes = std::vector<std::size_t>;
using axis_list = sb::per_axis<std::ptrdiff_t>;

/// Where the elements of a tensor lie.
struct storage {
  sb::per_axis<> shape;
  sb::per_axis<> strides;
  sizes places;  ///< of the elements, in row-major order
  std::size_t size = 1;

  /// `order` has the axes as memory does, the outermost first. Each is followed by a `gap`.
  storage(const sizes& of, const sizes& order, std::size_t gap) : shape(of), strides(of) {
    for (std::size_t i = of.size(); i-- > 0;) {
      const std::size_t axis = order.empty() ? i : order[i];
      strides[axis] = size;
      size = size * of[axis] + gap;
    }
    places = test::places_of(shape, strides);
  }

  /// The gaps have a value that would show in any result.
  template <class Stored, class T>
  [[nodiscard]] std::vector<Stored> laid_out(const std::vector<T>& values) const {
    std::vector<Stored> memory(size, Stored(T{99}));
    for (std::size_t i = 0; i < values.size(); ++i) memory[places[i]] = Stored(values[i]);
    return memory;
  }

  template <class Array>
  [[nodiscard]] auto view(Array& memory) const {
    return sb::tensor_view{memory.data(), shape, strides};
  }
};

struct problem {
  sizes shape;
  axis_list axes;
  /// Of x's axes in memory; row-major if there is none.
  sizes order{};  // NOLINT(readability-redundant-member-init): lists may then leave it out
  std::size_t gap = 0;
  bool keep = false;  ///< whether `out` has the reduced axes, and then x's order

  [[nodiscard]] std::vector<bool> reduced() const {
    std::vector<bool> flags(shape.size());
    for (const std::ptrdiff_t axis : axes) {
      flags[static_cast<std::size_t>(axis) + (axis < 0 ? shape.size() : 0)] = true;
    }
    return flags;
  }

  [[nodiscard]] storage of_x() const { return {shape, order, gap}; }

  [[nodiscard]] storage of_out() const {
    const std::vector<bool> flags = reduced();
    sizes left;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (keep || !flags[i]) left.push_back(flags[i] ? 1 : shape[i]);
    }
    return {left, keep ? order : sizes{}, gap};
  }

  [[nodiscard]] std::vector<sizes> lines() const { return reference::axis_lines(shape, reduced()); }

  [[nodiscard]] std::size_t size() const {
    std::size_t count = 1;
    for (const std::size_t extent : shape) count *= extent;
    return count;
  }

  [[nodiscard]] std::string name() const {
    std::string text;
    const std::vector<bool> flags = reduced();
    const sb::per_axis<> strides = of_x().strides;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      text += std::to_string(shape[i]) + (flags[i] ? " reduced" : "") + " by " +
              std::to_string(strides[i]) + "; ";
    }
    return text;
  }
};

/// Up to `work` elements, and some of every rank.
inline problem random_problem(std::uint64_t seed, std::size_t work) {
  test::dice roll{seed};
  problem p;
  const std::size_t rank = roll.below(8) == 0 ? roll.below(9) : 2 + roll.below(3);
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t wanted = roll.below(4) == 0 ? 16U << roll.below(4) : 1 + roll.size(12);
    p.shape.push_back(1 + (wanted - 1) % (rank > 4 && work > 3 ? 3 : work));
    work /= p.shape[i];
    std::swap(p.shape[i], p.shape[roll.below(i + 1)]);
    p.order.push_back(i);
    if (seed % 3 != 0) std::swap(p.order[i], p.order[roll.below(i + 1)]);
    if (roll.below(2) == 0) p.axes.push_back(static_cast<std::ptrdiff_t>(i - roll.below(2) * rank));
  }
  p.gap = roll.below(4) == 0 ? 1 : 0;
  p.keep = roll.below(2) == 0;
  return p;
}

/// One for each way in which the kernels go through memory.
inline std::vector<problem> chosen_problems() {
  const sizes channels_last{0, 2, 3, 1};
  const sizes groups_last{0, 3, 1, 2};
  return {{{}, {}},
          {{1, 1}, {0}},
          {{70, 3}, {1}},
          {{35, 49}, {-1}},
          {{2, 4500}, {1}},
          {{9, 1100}, {0}},
          {{2300, 3}, {0}},
          {{150, 4, 2}, {1}},
          {{50, 17, 7, 7}, {0, 2, 3}},
          {{4, 2, 35, 35}, {3, 0, 2}},
          {{3, 20, 7, 7}, {0, 2, 3}, channels_last},
          {{3, 20, 7, 7}, {2, 3}, channels_last, 1, true},
          {{2, 3, 4, 49}, {2, 3}, groups_last},
          {{2, 3, 2, 96}, {2, 3}, groups_last},
          {{1, 18, 17, 17}, {0, 1, 2, 3}, channels_last}};
}

}  // namespace axes_test
