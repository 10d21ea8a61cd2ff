// Formulas on any axes, written once for the library and for the reference, and again for PyTorch
// in test/vectors/record_nn.py. A `Kit` has the members of `axes_kit`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace test::nn {

inline constexpr std::array<std::string_view, 15> axes_formulas{
    "broadcasts", "products", "vectors",     "permutations", "negative_axes",
    "softmaxes",  "sums",     "means",       "variances",    "extremes",
    "scans",      "choices",  "activations", "attention",    "heads"};

/// The digest of their results and gradients.
template <class T>
inline constexpr std::uint64_t golden_axes =
    sizeof(T) == 4 ? 0x9490a317b8ef66c1 : 0x31b30ee2c2b995f3;

/// False at each multiple of `period`.
inline std::vector<std::uint8_t> holes(std::size_t count, std::size_t period) {
  std::vector<std::uint8_t> flags(count);
  for (std::size_t i = 0; i < count; ++i) flags[i] = i % period == 0 ? 0 : 1;
  return flags;
}

/// Passes the results of one of the `axes_formulas` to `kit.count`.
template <class Kit>
void axes_formula(Kit& kit, std::string_view name) {
  using var = typename Kit::var;
  const var x = kit.variable({3, 5, 2, 19});
  const var y = kit.variable({5, 1, 19});
  const var z = kit.variable({3, 1, 7, 1});
  const var w = kit.variable({19});
  if (name == "broadcasts") {
    kit.count(x * y);
    kit.count(y - z);
    kit.count(z / y);
    kit.count(z + y);
    kit.count(reshape(w, {19, 1}) * w);
    kit.count(slice(y, 0, 0) + z * 2.0);
  } else if (name == "products") {
    kit.count(kit.matmul(x, kit.variable({3, 5, 19, 4})));
    kit.count(kit.matmul(x, kit.variable({5, 19, 3})));
    kit.count(kit.matmul(z, y));
    kit.count(kit.matmul(kit.variable({4, 2}), x));
    const var deep = kit.variable({2, 1, 300});
    kit.count(kit.matmul(deep, kit.variable({2, 300, 2})));
    kit.count(kit.matmul(slice(z, 0, 0, 3), slice(y, 0, 0, 1)));
    kit.count(kit.matmul(slice(z, 0, 0), y));
  } else if (name == "vectors") {
    kit.count(kit.matmul(w, transpose(x, -1, -2)));
    kit.count(kit.matmul(x, w));
    kit.count(kit.matmul(w, w));
  } else if (name == "permutations") {
    kit.count(permute(x, {2, 0, -1, 1}));
    kit.count(transpose(x, 0, -2) * transpose(x, 2, 0));
    kit.count(transpose(y, 1, 1));
  } else if (name == "negative_axes") {
    kit.count(kit.joined(x));
  } else if (name == "softmaxes") {
    for (const int axis : {0, -3, -1}) {
      kit.count(kit.softmax(x, axis));
      kit.count(kit.log_softmax(x, axis));
    }
  } else if (name == "scans") {
    for (const int axis : {0, 1, -1}) kit.count(cumulative_sum(x, axis));
  } else if (name == "choices") {
    kit.count(kit.where(holes(x.size(), 3), x.shape(), x, y));
    kit.count(kit.where(holes(7, 2), {7, 1}, y, z));
  } else if (name == "activations") {
    kit.count(kit.activations(x * 2.0));
  } else if (name == "attention") {
    const var q = kit.variable({2, 4, 5, 8});
    const var k = kit.variable({2, 2, 9, 8});
    const var v = kit.variable({2, 2, 9, 3});
    kit.count(kit.causal(q, k, v));
    kit.count(kit.causal(q, q, q));
    kit.count(kit.masked(q, k, v, holes(45, 4), kit.variable({4, 1, 9})));
  } else if (name == "heads") {
    const var q = kit.variable({2, 5, 32});
    const var k = kit.variable({2, 9, 16});
    kit.count(kit.side_by_side(q, k, kit.variable({2, 9, 6})));
  } else {
    for (const std::vector<int>& axes : {std::vector{0, -1}, {3, 1}, {-3}, {1, 2}, {0, 1, 2, 3}}) {
      kit.count(kit.reduce(name, x, axes, axes[0] == 0));
    }
    if (name == "extremes") kit.count(kit.reduce(name, concatenate(y, y), {0}, false));
  }
}

}  // namespace test::nn
