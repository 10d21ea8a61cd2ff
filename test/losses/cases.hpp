// The cases of the losses that the host and the device share.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/losses.hpp>
#include <samebits/algorithm/synchronize.hpp>

#include "reference/losses.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/laid_out.hpp"
#include "support/recorded.hpp"

namespace losses_test {

namespace sb = samebits;
using reference::loss_kind;
using reference::loss_problem;
using test::axis_order;

/// The inputs of test/vectors/record_losses.py.
template <class T>
loss_problem<T> problem_of(loss_kind kind, int reduction, std::size_t rows, std::size_t classes,
                           bool has_labels, bool has_weights, std::size_t tenths) {
  loss_problem<T> p;
  p.kind = kind;
  p.reduction = reduction;
  p.rows = rows;
  p.classes = classes;
  p.smoothing = double(tenths) / 10;
  p.has_labels = has_labels;
  p.x = kind == loss_kind::binary ? test::fractions<T>(rows, 1)
                                  : test::fractions<T>(rows * classes, 1, 16, -8);
  if (!has_labels) p.targets = test::fractions<T>(rows * classes, 2);
  for (std::size_t i = 0; has_labels && i < rows; ++i) {
    p.labels.push_back(i % 4 == 3 ? -100 : std::int64_t(i * 7 % classes));
  }
  if (has_weights) p.weight = test::fractions<T>(kind >= loss_kind::binary ? rows : classes, 3, 2);
  if (has_weights && kind == loss_kind::binary_logits) {
    p.pos_weight = test::fractions<T>(rows, 4, 2);
  }
  p.out_gradient = test::fractions<T>(reduction == 0 ? rows : 1, 5);
  return p;
}

/// Some have masks and targets of 0, some logits whose losses overflow, and some special values.
template <class T>
loss_problem<T> random_problem(test::dice& roll, std::size_t most) {
  const auto kind = loss_kind(roll.below(2) == 0 ? 0 : roll.below(4));
  const bool is_binary = kind >= loss_kind::binary;
  const bool has_labels = !is_binary && (kind == loss_kind::likelihood || roll.below(4) != 0);
  const std::size_t classes = is_binary ? 1 : 1 + roll.size(11) % most;
  const std::size_t rows = (1 + roll.size(12)) % (most / classes + 1);
  const int reduction = int(roll.below(3));
  const bool has_weights = roll.below(2) == 0;
  const std::size_t tenths = kind == loss_kind::cross_entropy && roll.below(3) == 0 ? 1 : 0;
  loss_problem<T> p =
      problem_of<T>(kind, reduction, rows, classes, has_labels, has_weights, tenths);
  const std::vector<T> edges = test::edge_values<T>();
  const std::size_t style = roll.below(6);
  for (std::size_t i = 0; i < p.x.size() && style < 3; ++i) {
    if (kind == loss_kind::binary) {
      if (roll.below(4) == 0) p.x[i] = edges[2 * roll.below(6)];
    } else if (style == 0) {
      p.x[i] *= std::numeric_limits<T>::max() / 8;
    } else if (roll.below(style == 1 ? 5 : 2 * classes + 5) == 0) {
      p.x[i] = style == 1 ? -std::numeric_limits<T>::infinity() : edges[roll.below(edges.size())];
      if (!has_labels) p.targets[i] = 0;
    }
  }
  if (has_labels && roll.below(4) == 0) {
    p.ignored = 0;
    for (std::int64_t& label : p.labels) label = label < 0 ? 0 : label;
  }
  return p;
}

/// One problem, stored as `In` and written as `Out`.
template <class In, class Out = In, class Label = std::int64_t>
struct loss_case {
  using T = std::conditional_t<std::is_same_v<In, double>, double, float>;

  loss_problem<T> p;
  reference::loss_answers<T> expected;

  explicit loss_case(const loss_problem<T>& problem) : p(problem) {
    for (std::vector<T>* values : {&p.x, &p.targets, &p.weight, &p.pos_weight, &p.out_gradient}) {
      for (T& value : *values) value = static_cast<T>(static_cast<In>(value));
    }
    expected = reference::losses<T>{p}.answers();
  }

  /// The rows have two axes, and the classes of some orders lie between them.
  template <class Bytes, class Context>
  [[gnu::noinline]] void check(const Context& ctx, axis_order order, axis_order of_out) const {
    using input = test::laid_out<In, Bytes>;
    const bool is_binary = p.kind >= loss_kind::binary;
    const std::size_t outer = p.rows % 3 == 0 ? 3 : 1;
    const sb::per_axis<> rows{outer, p.rows / outer};
    const sb::per_axis<> all = is_binary ? rows : sb::per_axis<>{outer, p.rows / outer, p.classes};
    const sb::per_axis<> result = p.reduction == 0 ? rows : sb::per_axis<>{};
    input x{all, order, p.x};
    input targets{all, of_out, p.targets};
    input weight{is_binary ? rows : sb::per_axis<>{p.classes}, order, p.weight};
    input pos_weight{rows, of_out, p.pos_weight};
    input dy{result, order, p.out_gradient};
    test::laid_out<Label, Bytes> labels{rows, of_out, p.labels};
    test::laid_out<Out, Bytes> out{result, of_out};
    test::laid_out<Out, Bytes> dx{all, of_out};
    sb::class_loss_options options{{}, p.ignored, sb::loss_reduction(p.reduction), p.smoothing, -1};
    if (!p.weight.empty()) options.weight = weight.view();
    sb::binary_loss_options binary{options.weight, options.reduction};
    if (!p.pos_weight.empty()) binary.pos_weight = pos_weight.view();
    auto in = x.view();
    auto t = targets.view();
    auto slopes = dx.view();
    if (!is_binary && order != axis_order::row_major) {
      options.axis.reset();
      in = in.transposed();
      t = t.transposed();
      slopes = slopes.transposed();
    }
    if (p.kind == loss_kind::binary) {
      sb::binary_cross_entropy(ctx, in, t, out.view(), binary);
      sb::binary_cross_entropy_gradient(ctx, in, t, dy.view(), slopes, binary);
    } else if (p.kind == loss_kind::binary_logits) {
      sb::binary_cross_entropy_with_logits(ctx, in, t, out.view(), binary);
      sb::binary_cross_entropy_with_logits_gradient(ctx, in, t, dy.view(), slopes, binary);
    } else if (p.kind == loss_kind::likelihood) {
      sb::nll_loss(ctx, in, labels.view(), out.view(), options);
      sb::nll_loss_gradient(ctx, labels.view(), dy.view(), slopes, options);
    } else if (p.has_labels) {
      sb::cross_entropy(ctx, in, labels.view(), out.view(), options);
      sb::cross_entropy_gradient(ctx, in, labels.view(), dy.view(), slopes, options);
    } else {
      sb::cross_entropy(ctx, in, t, out.view(), options);
      sb::cross_entropy_gradient(ctx, in, t, dy.view(), slopes, options);
    }
    CHECK(test::difference(out.read(), test::cast_each<Out>(expected.out)) == "");
    CHECK(test::difference(dx.read(), test::cast_each<Out>(expected.gradient)) == "");
  }
};

/// Calls `run(a_case, order, of_out)` for so many seeds.
template <class Run>
void for_random_cases(std::uint64_t seeds, std::size_t most, const Run& run) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    test::dice roll{seed};
    const auto order = axis_order(roll.below(4));
    const auto of_out = axis_order(roll.below(4));
    if (seed % 4 == 0) {
      run(loss_case<double>{random_problem<double>(roll, most)}, order, of_out);
    } else if (seed % 4 == 1) {
      run(loss_case<sb::bfloat16, sb::half, std::int32_t>{random_problem<float>(roll, most)}, order,
          of_out);
    } else {
      run(loss_case<float>{random_problem<float>(roll, most)}, order, of_out);
    }
  }
}

template <class Bytes, class Context>
void check_bad_values(const Context& ctx) {
  using floats = test::laid_out<float, Bytes>;
  constexpr axis_order order = axis_order::row_major;
  floats x{{3, 2}, order, std::vector<float>{0, 1, -0.0F, 1, 0.5, 1}};
  floats bad{{3, 2}, order, std::vector<float>{0, 1, 0, 1.5, -1, 1}};
  floats out{{}, order, std::vector<float>{7}};
  test::laid_out<std::int64_t, Bytes> labels{{3}, order, std::vector<std::int64_t>{-100, 2, -1}};
  const auto message_of = [&](const auto& call) {
    return test::message_of([&] {
      call();
      sb::synchronize(ctx);
    });
  };
  CHECK(message_of([&] { sb::cross_entropy(ctx, x.view(), labels.view(), out.view()); }) ==
        "samebits::cross_entropy: labels[1] is 2, but there are 2 classes");
  CHECK(message_of([&] {
          sb::nll_loss_gradient(ctx, labels.view(), out.view(), bad.view(), {.ignore_index = 2});
        }) == "samebits::nll_loss_gradient: labels[0] is -100, but there are 2 classes");
  CHECK(message_of([&] { sb::binary_cross_entropy(ctx, x.view(), bad.view(), out.view()); }) ==
        "samebits::binary_cross_entropy: targets[3] is 1.5, but must be from 0 to 1");
  CHECK(message_of([&] { sb::binary_cross_entropy(ctx, bad.view(), x.view(), out.view()); }) ==
        "samebits::binary_cross_entropy: probabilities[3] is 1.5, but must be from 0 to 1");
  CHECK(out.read()[0] == 7);
  CHECK(test::difference(bad.read(), std::vector<float>{0, 1, 0, 1.5, -1, 1}) == "");
}

}  // namespace losses_test
