// The public calls that networks are made of, called directly, on the host and the GPU.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/bias_gradient.hpp>
#include <samebits/algorithm/gather.hpp>
#include <samebits/algorithm/joint_norm.hpp>
#include <samebits/algorithm/losses.hpp>
#include <samebits/algorithm/optimizer_steps.hpp>
#include <samebits/algorithm/recurrent_cells.hpp>
#include <samebits/algorithm/synchronize.hpp>
#include <samebits/nn/tensor.hpp>

#include "reference/nn_training.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/layouts.hpp"

namespace test::nn {

/// A copy of `values` where the context runs.
template <class Context, class T>
samebits::nn::tensor<T> placed(const Context& ctx, const std::vector<T>& values) {
  return {ctx, {values.size()}, values};
}

/// Ordinary values, with every special one now and then.
template <class T>
std::vector<T> mixed(std::size_t count, dice& roll) {
  std::vector<T> values = order_sensitive<T>(count, roll.next());
  const std::vector<T> edges = edge_values<T>();
  for (T& value : values) value = roll.below(4) == 0 ? edges[roll.below(edges.size())] : value;
  return values;
}

inline std::size_t room_for(const reference::layout& layout) {
  const reference::sizes places = layout.places(layout.shape);
  return places.empty() ? 1 : *std::max_element(places.begin(), places.end()) + 1;
}

/// The nine formulas, and then `copy`.
template <class T, class Context>
void check_elementwise(const Context& ctx, std::size_t rounds) {
  namespace sb = samebits;
  dice roll{7};
  for (std::size_t round = 0; round < rounds; ++round) {
    CAPTURE(round);
    const reference::sizes shape = roll.below(3) == 0
                                       ? reference::sizes{1 + roll.below(20), 1 + roll.below(70)}
                                       : some_shape(roll);
    const std::array layouts{some_part(roll, shape), some_part(roll, shape),
                             some_layout(roll, shape)};
    std::vector<std::vector<T>> values;
    std::vector<sb::nn::tensor<T>> arrays;
    arrays.reserve(std::size(layouts));
    for (const reference::layout& layout : layouts) {
      arrays.push_back(placed(ctx, values.emplace_back(mixed<T>(room_for(layout), roll))));
    }
    const auto view = [&](std::size_t i) {
      return sb::tensor_view{arrays[i].data(), layouts[i].shape, layouts[i].strides};
    };
    const std::size_t which = round % 10;
    const sb::write_options how{.accumulate = which != 9 && roll.below(2) == 0};
    if (which == 0) sb::add(ctx, view(0), view(1), view(2), how);
    if (which == 1) sb::subtract(ctx, view(0), view(1), view(2), how);
    if (which == 2) sb::multiply(ctx, view(0), 0.1, view(2), how);
    if (which == 3) sb::divide(ctx, 3, view(1), view(2), how);
    if (which == 4) sb::relu(ctx, view(0), view(2), how);
    if (which == 5) sb::relu_gradient(ctx, view(0), view(1), view(2), how);
    if (which == 6) sb::tanh_gradient(ctx, view(0), view(1), view(2), how);
    if (which == 7) sb::sigmoid_gradient(ctx, view(0), view(1), view(2), how);
    if (which == 8) sb::sqrt_gradient(ctx, view(0), view(1), view(2), how);
    if (which == 9) sb::copy(ctx, view(0), view(2));
    for (const reference::sizes& index : reference::indices_of(shape)) {
      const T a = values[0][layouts[0].place(index)];
      const T b = values[1][layouts[1].place(index)];
      T& out = values[2][layouts[2].place(index)];
      const T results[] = {
          a + b,          a - b,           a * static_cast<T>(0.1), 3 / b,      a <= 0 ? 0 : a,
          b == 0 ? 0 : a, a * (1 - b * b), a * (b * (1 - b)),       a / (b + b)};
      out = which == 9
                ? a
                : reference::canonical(how.accumulate ? out + results[which] : results[which]);
    }
    CHECK(difference(arrays[2].to_vector(), values[2]) == "");
  }
}

template <class T, class Context>
void check_gather(const Context& ctx) {
  dice roll{8};
  for (const std::size_t columns : {0U, 1U, 37U}) {
    const std::vector<T> rows = mixed<T>(5 * columns, roll);
    const std::vector<short> index{4, 0, 4, 2, 2, 1, 3};
    const auto x = placed(ctx, rows);
    auto out = placed(ctx, std::vector<T>(index.size() * columns));
    const samebits::matrix_view to{out.data(), index.size(), columns};
    for (const samebits::matrix_view<const T>& from :
         {samebits::matrix_view{x.data(), 5, columns},
          samebits::matrix_view{x.data(), 5, columns, 1, 5}}) {
      std::vector<T> expected;
      for (const short row : index) {
        for (std::size_t j = 0; j < columns; ++j)
          expected.push_back(from.over(rows.data())(row, j));
      }
      samebits::gather(ctx, placed(ctx, index).values(), from, to);
      CHECK(message_of([&] {
              const auto bad = placed(ctx, std::vector<short>{0, 0, 0, 5, -1, 0, 0});
              samebits::gather(ctx, bad.values(), from, to);
              samebits::synchronize(ctx);
            }) == "samebits::gather: index[3] is 5, but there are 5 rows");
      CHECK(difference(out.to_vector(), expected) == "");
    }
  }
}

/// One step of each cell and its gradient. In the reference, zero weights leave the biases as a and
/// b.
template <class T, class Context>
void check_cells(const Context& ctx, std::size_t units) {
  using list = std::vector<T>;
  for (const bool lstm : {true, false}) {
    CAPTURE(lstm);
    const std::size_t width = (lstm ? 4 : 3) * units;
    const auto some = [](std::size_t count, std::uint64_t seed) {
      return order_sensitive<T>(count, seed, 1);
    };
    reference::nn::tape<T> tape{reference::tree_sum<list>, {}};
    const auto state = tape.make({1, units}, some(units, 1));
    const std::vector p{tape.make({width, 1}, list(width)),
                        tape.make({width, units}, list(width * units)),
                        tape.make({width}, some(width, 2)), tape.make({width}, some(width, 3))};
    const auto zeros = tape.make({1, units}, list(units));
    const auto theirs =
        reference::nn::recurrent(tape.make({1, 1}, list(1)), lstm ? zeros : state, state, p);
    const auto weights = tape.make({1, units}, some(units, 4));
    tape.backward(sum(theirs.hidden * weights));

    // Each of three samples is that one.
    const auto thrice = [](list row) {
      for (std::size_t i = 0, n = row.size(); i < 2 * n; ++i) row.push_back(T{row[i]});
      return row;
    };
    const auto ih = placed(ctx, p[2]->data);
    const auto hh = placed(ctx, p[3]->data);
    const auto old = placed(ctx, thrice(state->data));
    const auto dh = placed(ctx, thrice(weights->data));
    auto gates = placed(ctx, list(3 * width));
    auto recurrent = gates;
    auto cell = placed(ctx, list(3 * units));
    auto hidden = cell;
    auto q = cell;
    const std::span<const T> none;
    if (lstm) {
      samebits::lstm_cell(ctx, ih.values(), hh.values(), old.values(), recurrent.values(),
                          gates.values(), cell.values(), hidden.values(), {units});
      CHECK(difference(cell.to_vector(), thrice(theirs.cell->data)) == "");
      samebits::lstm_cell_gradient(ctx, old.values(), cell.values(), none, dh.values(),
                                   gates.values(), q.values(), {units});
    } else {
      samebits::gru_cell(ctx, ih.values(), hh.values(), old.values(), recurrent.values(),
                         gates.values(), hidden.values(), {units});
      samebits::gru_cell_gradient(ctx, old.values(), dh.values(), cell.values(), recurrent.values(),
                                  gates.values(), q.values(), {units});
      CHECK(difference(recurrent.to_vector(), thrice(p[3]->gradient)) == "");
    }
    CHECK(difference(hidden.to_vector(), thrice(theirs.hidden->data)) == "");
    CHECK(difference(gates.to_vector(), thrice(p[2]->gradient)) == "");
    CHECK(difference(q.to_vector(), thrice(state->gradient)) == "");
  }
}

template <class T, class Context>
void check_updates(const Context& ctx) {
  using list = std::vector<T>;
  constexpr std::size_t count = 53;
  reference::nn::tape<T> tape{reference::tree_sum<list>, {}};
  for (const bool adam : {true, false}) {
    const std::vector theirs{tape.make({count}, order_sensitive<T>(count))};
    reference::nn::optimizer<T> expected{adam, 0.1, 0.3, 0.7, 0.8};
    auto weights = placed(ctx, theirs[0]->data);
    auto first = placed(ctx, list(count));
    auto second = first;
    for (std::size_t step = 1; step <= 3; ++step) {
      const auto g = placed(ctx, theirs[0]->gradient = order_sensitive<T>(count, 1 + step));
      expected.step(theirs);
      if (adam) {
        samebits::adam_step(
            ctx, step, g.values(), weights.values(), first.values(), second.values(),
            {.learning_rate = 0.1, .beta1 = 0.7, .beta2 = 0.8, .weight_decay = 0.3});
      } else {
        samebits::sgd_step(ctx, g.values(), weights.values(), first.values(), {0.1, 0.7, 0.3});
      }
      CHECK(difference(weights.to_vector(), theirs[0]->data) == "");
    }
  }
}

template <class T, class Context>
void check_sums(const Context& ctx) {
  namespace sb = samebits;
  using list = std::vector<T>;
  using reference::nn::listed;
  constexpr std::size_t rows = 41;
  constexpr std::size_t columns = 7;
  const list values = order_sensitive<T>(rows * columns);
  const auto squares = [&](std::size_t first, std::size_t count) {
    return reference::tree_sum(
        listed<T>(count, [&](std::size_t i) { return values[first + i] * values[first + i]; }));
  };
  auto x = placed(ctx, values);
  const sb::matrix_view matrix{x.data(), rows, columns};
  auto out = placed(ctx, list(1));
  const auto is = [&](T expected) { return bits_of(out.to_vector()[0]) == bits_of(expected); };

  auto bias = placed(ctx, list(columns));
  sb::bias_gradient(ctx, matrix, bias.values());
  CHECK(difference(bias.to_vector(), listed<T>(columns, [&](std::size_t j) {
                     return reference::tree_sum(
                         listed<T>(rows, [&](std::size_t i) { return values[i * columns + j]; }));
                   })) == "");

  sb::mean_square_into(ctx, x.values(), out.values());
  CHECK(is(squares(0, values.size()) / static_cast<T>(values.size())));

  std::vector<int> labels =
      listed<int>(rows, [](std::size_t i) { return static_cast<int>(i * i % columns); });
  const auto place = [&](std::size_t i) {
    return i * columns + static_cast<std::size_t>(labels[i]);
  };
  const auto good = placed(ctx, labels);
  sb::cross_entropy_into(ctx, matrix, matrix, good.values(), out.values());
  const T loss =
      reference::tree_sum(listed<T>(rows, [&](std::size_t i) { return values[place(i)]; })) /
      -T{rows};
  CHECK(is(loss));
  auto shares = x;
  sb::cross_entropy_gradient(ctx, good.values(), matrix.over(shares.data()));
  list expected = values;
  for (std::size_t i = 0; i < rows; ++i) expected[place(i)] -= 1;
  labels[40] = -2;
  const auto bad = placed(ctx, labels);
  CHECK(message_of([&] {
          sb::cross_entropy_into(ctx, matrix, matrix, bad.values(), out.values());
          sb::synchronize(ctx);
        }) == "samebits::cross_entropy_into: labels[40] is -2, but there are 7 classes");
  CHECK(message_of([&] {
          sb::cross_entropy_gradient(ctx, bad.values(), matrix.over(shares.data()));
          sb::synchronize(ctx);
        }) == "samebits::cross_entropy_gradient: labels[40] is -2, but there are 7 classes");
  CHECK(is(loss));
  CHECK(difference(shares.to_vector(), expected) == "");

  const std::array parts{x.values().first(100), x.values().first(0), x.values().subspan(100)};
  const T norm =
      std::sqrt(reference::tree_sum(list{squares(0, 100), 0, squares(100, values.size() - 100)}));
  sb::joint_norm_into(ctx, parts, out.values());
  CHECK(is(norm));
  sb::clip_joint_norm(ctx, parts, 2);
  CHECK(difference(x.to_vector(), listed<T>(values.size(), [&](std::size_t i) {
                     return values[i] * (2 / norm);
                   })) == "");
}

template <class T, class Context>
void check_calls(const Context& ctx, std::size_t rounds) {
  check_elementwise<T>(ctx, rounds);
  check_gather<T>(ctx);
  for (const std::size_t units : {1U, 19U}) check_cells<T>(ctx, units);
  check_updates<T>(ctx);
  check_sums<T>(ctx);
}

}  // namespace test::nn
