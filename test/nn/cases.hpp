// Formulas that use every operation, written once for the library and for the reference. A `Kit`
// has the parameters and layers of `library_kit`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "support/data.hpp"

namespace test::nn {

struct dimensions {
  std::size_t steps;
  std::size_t rows;
  std::size_t columns;
  std::size_t units;

  [[nodiscard]] std::size_t tokens() const { return rows + 3; }
};

/// The parameters beside the layers', in order.
struct plain_parameter {
  const char* name;
  std::vector<std::size_t> shape;
};

inline std::vector<plain_parameter> plain_parameters(const dimensions& d) {
  return {{"a", {d.rows, d.columns}},
          {"b", {d.rows, d.columns}},
          {"row", {d.columns}},
          {"column", {d.rows, 1}},
          {"one", {}},
          {"cube", {d.steps, d.rows, d.columns}},
          {"h", {d.rows, d.units}},
          {"c", {d.rows, d.units}}};
}

/// Low numbers are the likelier, so that some repeat often and some are missing.
inline std::vector<int> indices(std::size_t count, std::size_t limit, std::uint64_t seed) {
  dice roll{seed};
  std::vector<int> result(count);
  for (int& index : result) index = static_cast<int>(roll.below(1 + roll.below(limit)));
  return result;
}

inline constexpr std::array<std::string_view, 37> operations{"sum and difference",
                                                             "product",
                                                             "quotient",
                                                             "numbers",
                                                             "repeated row",
                                                             "repeated column",
                                                             "repeated element",
                                                             "repeated matrix",
                                                             "matmul",
                                                             "matmul of a vector",
                                                             "linear",
                                                             "many uses",
                                                             "tanh",
                                                             "sigmoid",
                                                             "exp",
                                                             "log",
                                                             "sqrt",
                                                             "relu",
                                                             "softmax",
                                                             "log_softmax",
                                                             "sums",
                                                             "means",
                                                             "reshape",
                                                             "slices",
                                                             "concatenate",
                                                             "growth",
                                                             "gather",
                                                             "dropout",
                                                             "mse",
                                                             "cross-entropy",
                                                             "dense",
                                                             "embedding",
                                                             "lstm",
                                                             "lstm's last cell",
                                                             "gru",
                                                             "cells in a loop",
                                                             "no steps"};

/// The sum of the elements with weights that differ, so that each has a gradient of its own.
template <class Kit>
typename Kit::var weighed(Kit& kit, const typename Kit::var& y) {
  const auto weights = order_sensitive<typename Kit::real>(y.size(), y.size(), 1);
  return sum(y * kit.constant(weights, y.shape()));
}

/// A scalar that depends on one of the `operations`.
template <class Kit>
typename Kit::var operation(Kit& kit, std::string_view name) {
  using var = typename Kit::var;
  const dimensions& d = kit.sizes;
  const var a = kit.use("a");
  const var b = kit.use("b");
  const var row = kit.use("row");
  const var column = kit.use("column");
  const var one = kit.use("one");
  const var cube = kit.use("cube");
  const var h = kit.use("h");
  const var c = kit.use("c");
  const var positive = b * b + 0.5;
  var total = weighed(kit, one);
  const auto count = [&](const var& y) { total = total + weighed(kit, y); };

  if (name == "sum and difference") count(a - (a + b + a));
  if (name == "product") count(a * a * b);
  if (name == "quotient") count(a / positive);
  if (name == "numbers") count(-(1.0 - 0.3 / positive * 7.0) / 3.0);
  if (name == "repeated row") count(row - (a + row) * row / positive);
  if (name == "repeated column") count(column / positive * column - column);
  if (name == "repeated element") count(one * a - one);
  if (name == "repeated matrix") count(cube / positive + row);
  if (name == "matmul") count(matmul(cube, transpose(a)));
  if (name == "matmul of a vector") count(matmul(matmul(a, row), b));
  if (name == "linear") count(linear(cube, b, reshape(column, {d.rows})));
  if (name == "linear") count(linear(row, a));
  if (name == "many uses") count(tanh(a) * sigmoid(a) + exp(a) * (a + relu(a)));
  if (name == "tanh") count(tanh(a));
  if (name == "sigmoid") count(sigmoid(a));
  if (name == "exp") count(exp(a));
  if (name == "log") count(log(positive));
  if (name == "sqrt") count(sqrt(positive));
  if (name == "relu") count(relu(a));
  if (name == "softmax") count(softmax(cube));
  if (name == "log_softmax") count(log_softmax(cube));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (name == "sums") count(sum(cube, axis));
    if (name == "means") count(mean(cube, axis));
    if (name == "slices") count(slice(cube, 1, cube.shape()[axis] - 1, axis));
    if (name == "slices") count(select(cube, 1, axis));
    if (name == "concatenate") count(concatenate(cube, slice(cube, 0, 1, axis), axis));
  }
  if (name == "sums") count(sum(cube));
  if (name == "means") count(mean(cube));
  if (name == "reshape") count(transpose(reshape(positive, {d.columns, d.rows})));
  if (name == "growth") {
    var grown = slice(a, 0, 1);
    var earlier = grown;
    for (std::size_t i = 0; i < 9; ++i) {
      if (i == 4) earlier = grown;
      grown = concatenate(grown, tanh(slice(grown, i, 1) + row));
    }
    count(concatenate(earlier, earlier));  // must not disturb what has grown behind it
    count(grown);
    // These reach `earlier` before the rest of its gradient does, and overlap.
    for (std::size_t first = 0; first < 3; ++first) count(slice(earlier, first, 3));
    count(select(grown, 7));
  }
  if (name == "gather") count(gather(cube, indices(7, d.steps, 1)));
  if (name == "dropout") count(kit.dropout(a, 1, 5));
  if (name == "mse") count(mse(a, b));
  if (name == "cross-entropy")
    count(softmax_cross_entropy(cube, indices(d.steps * d.rows, d.columns, 2)));
  if (name == "dense") count(kit.dense(h));
  if (name == "embedding") count(kit.embedding(indices(d.steps * d.rows, d.tokens(), 3)));
  if (name == "lstm" || name == "no steps") {
    const auto all = kit.lstm(slice(cube, 0, name == "lstm" ? d.steps : 0), h, c);
    count(all.outputs);
    count(all.hidden);
    count(all.cell);
  }
  if (name == "lstm's last cell") count(kit.lstm(cube, h, h).cell);
  if (name == "gru" || name == "no steps") {
    const auto all = kit.gru(slice(cube, 0, name == "gru" ? d.steps : 0), h);
    count(all.outputs);
    count(all.hidden);
  }
  if (name == "cells in a loop") {
    var hidden = h;
    var cell = c;
    for (std::size_t t = 0; t < 2; ++t) {
      const auto next = kit.lstm(select(cube, t), hidden, cell);
      cell = next.cell;
      hidden = kit.gru(a, next.outputs).hidden;
    }
    count(hidden);
  }
  return total;
}

/// A network with every layer, on the batch of one step.
template <class Kit>
typename Kit::var training_loss(Kit& kit, std::uint64_t step) {
  using var = typename Kit::var;
  const dimensions& d = kit.sizes;
  const var x = reshape(kit.embedding(indices(d.steps * d.rows, d.tokens(), step)),
                        {d.steps, d.rows, d.columns});
  const var h = kit.use("h");
  const var encoded = kit.lstm(x, h, kit.use("c")).hidden;
  const var outputs = kit.gru(x, encoded).outputs;
  const var logits = kit.dense(kit.dropout(outputs, step, 0));
  const var error = mse(encoded, h);
  return softmax_cross_entropy(logits, indices(d.steps * d.rows, d.columns, 100 + step)) + error;
}

/// More than a run of 256 rows, and sizes that fill no whole number of vectors.
inline constexpr dimensions golden_sizes{7, 37, 5, 17};

/// The parameters' digest after three clipped steps on those.
template <class T>
inline constexpr std::uint64_t golden_adam =
    sizeof(T) == 4 ? 0xe8c4faa14885cf8e : 0x57beaafffb51e1bd;
template <class T>
inline constexpr std::uint64_t golden_sgd =
    sizeof(T) == 4 ? 0xd680b91231fb0f8d : 0x5a53bb153c184cdd;
inline constexpr std::uint64_t golden_exact = 0x2c6ddd9c821b27ee;

inline constexpr dimensions operation_sizes{3, 5, 19, 6};

/// The digest of the result and the gradients of each of the `operations`, on those.
template <class T>
inline constexpr std::uint64_t golden_operations =
    sizeof(T) == 4 ? 0xdf44777b751c2a9c : 0xc393223a627e45da;

inline constexpr double clip_limit = 0.125;
inline constexpr double learning_rate = 0.02;
inline constexpr double weight_decay = 0.01;
inline constexpr double dropout_rate = 0.3;

}  // namespace test::nn
