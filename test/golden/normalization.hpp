// Pinned answers of the norms and of the gradients of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/batch_norm.hpp>
#include <samebits/algorithm/group_norm.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/softmax.hpp>

#include "golden/harness.hpp"
#include "reference/normalization.hpp"
#include "support/data.hpp"

namespace golden::normalization {

namespace sb = samebits;
using reference::norm_kind;

/// The gradients of x, weight and bias, and for channels the result and the running statistics,
/// make one array. Channel 3 of sample 0 is huge, and the last three are nearly constant.
template <class T, class Platform>
void norm_case(Platform& on, const char* name, std::uint64_t pinned, norm_kind kind) {
  reference::norm_problem<T> p{kind, 3, 12, 75, 4, 1e-5, 0.1, {}, {}, {}, {}, {}, {}};
  constexpr std::size_t size = std::size_t{3} * 12 * 75;
  const std::size_t count = p.parameters();
  p.x = test::order_sensitive<T>(size, 1, 2);
  p.dy = test::order_sensitive<T>(size, 2, 2);
  p.weight = p.bias = test::order_sensitive<T>(count, 3, 2);
  p.running_mean = p.running_variance = test::near_one<T>(12);
  test::dice roll{4};
  for (std::size_t i = 0; i < size && kind < norm_kind::softmax; ++i) {
    if (i / 75 == 3) p.x[i] = test::from_bits<T>(test::special<T>::max - roll.below(1 << 24));
    if (i / 75 % 12 >= 9) p.x[i] = test::from_bits<T>(test::special<T>::one + roll.below(9));
  }
  const auto x = on.array(p.x);
  const auto dy = on.array(p.dy);
  const auto weight = on.array(p.weight);
  std::vector<T> start(2 * size + 2 * count);
  for (int k = 0; k < 2; ++k)
    start.insert(start.end(), p.running_mean.begin(), p.running_mean.end());
  auto results = on.array(start);
  const auto part = [&](std::size_t first, const sb::per_axis<>& shape) {
    return sb::tensor_view{results.data() + static_cast<std::ptrdiff_t>(first), shape};
  };
  const sb::per_axis<> shape{3, 12, 75};
  const sb::tensor_view from{x, shape};
  const sb::tensor_view gradient{dy, shape};
  const auto out = part(0, shape);
  const auto dx = part(size, shape);
  const sb::normalization_gradients to{dx, part(2 * size, {count}),
                                       part(2 * size + count, {count})};
  const sb::normalization_options options{weight, weight, 1e-5};
  const auto ctx = on.context();
  if (kind < norm_kind::group) {
    const sb::batch_norm_options of_batch{weight, weight, part(start.size() - 24, {12}),
                                          part(start.size() - 12, {12}), kind == norm_kind::batch};
    sb::batch_norm(ctx, from, out, of_batch);
    sb::batch_norm_gradient(ctx, from, gradient, to, of_batch);
  } else if (kind == norm_kind::group) {
    sb::group_norm(ctx, from, 4, out, options);
    sb::group_norm_gradient(ctx, from, 4, gradient, to, options);
  }
  if (kind == norm_kind::layer) sb::layer_norm_gradient(ctx, from, gradient, to, options);
  if (kind == norm_kind::rms) sb::rms_norm_gradient(ctx, from, gradient, to, options);
  if (kind == norm_kind::softmax) sb::softmax_gradient(ctx, from, gradient, dx);
  if (kind == norm_kind::log_softmax) sb::log_softmax_gradient(ctx, from, gradient, dx);
  on.check(name, pinned, results, [&] {
    reference::norm_results<T> r = reference::normalization<T>{p}.results();
    if (p.is_of_rows()) r.out.assign(size, 0);
    if (kind >= norm_kind::softmax) {
      r.dweight = r.dbias = std::vector<T>(count);
      r.running_mean = r.running_variance = p.running_mean;
    }
    r.mean = r.inverse = {};
    return r.all();
  });
}

template <class Platform>
void run(Platform& on) {
  norm_case<float>(on, "batch_norm in training", 0xa880d07f593f90a2, norm_kind::batch);
  norm_case<float>(on, "batch_norm in inference", 0x640feb3cf8896f9e, norm_kind::inference);
  norm_case<float>(on, "group_norm", 0x7adf3132f4ed7cfb, norm_kind::group);
  norm_case<float>(on, "layer_norm_gradient", 0xbc1194515ec3a7bd, norm_kind::layer);
  norm_case<float>(on, "rms_norm_gradient", 0xad09367d0598f8e3, norm_kind::rms);
  norm_case<float>(on, "softmax_gradient", 0x7115c62dd4d0976c, norm_kind::softmax);
  norm_case<float>(on, "log_softmax_gradient", 0x5e7f2d99a053e550, norm_kind::log_softmax);
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  norm_case<double>(on, "batch_norm of double", 0x9885cc53c9d52130, norm_kind::batch);
  norm_case<double>(on, "layer_norm_gradient of double", 0x498a824c672ae6b9, norm_kind::layer);
#endif
}

}  // namespace golden::normalization
