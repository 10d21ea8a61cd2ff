// Pinned answers of the losses on tensors and their gradients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/losses.hpp>

#include "golden/harness.hpp"
#include "reference/losses.hpp"
#include "support/data.hpp"

namespace golden::losses {

namespace sb = samebits;
using reference::loss_kind;

/// The weighted mean and its gradient make one array.
template <class T, class Platform>
void loss_case(Platform& on, const char* name, std::uint64_t pinned, loss_kind kind,
               double smoothing = 0) {
  const bool has_labels = kind < loss_kind::binary;
  reference::loss_problem<T> p;
  p.kind = kind;
  p.rows = 21;
  p.classes = has_labels ? 21 : 1;
  p.smoothing = smoothing;
  p.has_labels = has_labels;
  p.x = test::order_sensitive<T>(p.rows * p.classes, 1, 2);
  p.out_gradient = {3};
  test::dice roll{2};
  for (std::size_t i = 0; i < p.rows; ++i) {
    const auto below_one = [&] {
      return test::from_bits<T>(test::special<T>::one -
                                roll.below(3 * test::special<T>::min_normal));
    };
    p.weight.push_back(below_one());
    p.targets.push_back(below_one());
    if (kind == loss_kind::binary) p.x[i] = below_one();
    if (has_labels) p.labels.push_back(i % 5 == 1 ? -100 : std::int64_t(roll.below(p.classes)));
  }
  const auto values = on.array(p.x);
  const auto weight = on.array(p.weight);
  const auto targets = on.array(p.targets);
  const auto dy = on.array(p.out_gradient);
  const auto labels = on.array(p.labels);
  auto results = on.template zeros<T>(1 + p.x.size());
  const sb::tensor_view x{values.data(),
                          has_labels ? sb::per_axis<>{p.rows, p.classes} : sb::per_axis<>{p.rows}};
  const sb::tensor_view out{results.data(), {1}};
  const sb::tensor_view dx{results.data() + 1, x.shape()};
  const sb::class_loss_options options{.weight = weight, .label_smoothing = smoothing};
  const auto ctx = on.context();
  if (kind == loss_kind::cross_entropy) {
    sb::cross_entropy(ctx, x, labels, out, options);
    sb::cross_entropy_gradient(ctx, x, labels, dy, dx, options);
  } else if (kind == loss_kind::likelihood) {
    sb::nll_loss(ctx, x, labels, out, options);
    sb::nll_loss_gradient(ctx, labels, dy, dx, options);
  } else if (kind == loss_kind::binary) {
    sb::binary_cross_entropy(ctx, x, targets, out, {options.weight});
    sb::binary_cross_entropy_gradient(ctx, x, targets, dy, dx, {options.weight});
  } else {
    p.pos_weight = p.weight;
    const sb::binary_loss_options both{.weight = weight, .pos_weight = weight};
    sb::binary_cross_entropy_with_logits(ctx, x, targets, out, both);
    sb::binary_cross_entropy_with_logits_gradient(ctx, x, targets, dy, dx, both);
  }
  on.check(name, pinned, results, [&] {
    auto all = reference::losses<T>{p}.answers();
    all.out.insert(all.out.end(), all.gradient.begin(), all.gradient.end());
    return all.out;
  });
}

template <class Platform>
void run(Platform& on) {
  loss_case<float>(on, "cross_entropy", 0x5f5ee600d0634bdc, loss_kind::cross_entropy);
  loss_case<float>(on, "cross_entropy with smoothing", 0x2d6fe86b173c7e12, loss_kind::cross_entropy,
                   0.1);
  loss_case<float>(on, "nll_loss", 0x583b2950a5c7a9d7, loss_kind::likelihood);
  loss_case<float>(on, "binary_cross_entropy", 0x902119cdca485cda, loss_kind::binary);
  loss_case<float>(on, "binary_cross_entropy_with_logits", 0x9712f01142a14259,
                   loss_kind::binary_logits);
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  loss_case<double>(on, "cross_entropy of double", 0x2b1caca58b334c5a, loss_kind::cross_entropy,
                    0.1);
  loss_case<double>(on, "binary_cross_entropy of double", 0x13cd0c21a8d087a,
                    loss_kind::binary_logits);
#endif
}

}  // namespace golden::losses
