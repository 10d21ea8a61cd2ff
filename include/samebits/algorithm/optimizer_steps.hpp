// One step of an optimiser, on contiguous ranges of float or double that have one size and are
// apart. The moments start as zeros. On the GPU the calls do not wait.
#pragma once

#include <cstddef>
#include <iterator>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/updates/definition.hpp>
#include <samebits/detail/prim/arrays.hpp>

namespace samebits {

struct sgd_options {
  double learning_rate = 0.01;
  double momentum = 0;
  double weight_decay = 0;  ///< decoupled from the gradient, as in AdamW
};

struct adam_options {
  double learning_rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  ///< decoupled from the gradient, which makes it AdamW
};

namespace SAMEBITS_DETAIL {

inline void check_fraction(const char* call, const char* name, double value) {
  if (rank(value) < 0 || rank(value) >= rank(1.0) || is_nan(value)) {
    fail(call, name, " must be from 0 to below 1, but is ", value);
  }
}

template <real T, class Options>
void check_update(const char* call, const Options& options) {
  non_negative_parameter<double>(call, "the weight decay", options.weight_decay);
  non_negative_parameter<double>(call, "the learning rate", options.learning_rate);
  if constexpr (requires { options.momentum; }) {
    check_fraction(call, "the momentum", options.momentum);
  } else {
    check_fraction(call, "beta1", options.beta1);
    check_fraction(call, "beta2", options.beta2);
    in_default_mode([&] { positive_parameter<T>(call, "epsilon", options.epsilon); });
  }
}

template <real T, class Executor, class Gradient, class Weights, class Options>
update_job<T> update_of(checked_arrays<T, Executor>& all, Gradient& gradient, Weights& weights,
                        const Options& options, strict<double> correction = 1) {
  check_update<T>(all.on().call(), options);
  const std::size_t size = std::size(weights);
  const strict<double> rate = options.learning_rate;
  return {{walk_order::indices, {size}, per_axis<>{1}},
          all.input(gradient, "gradient", size),
          all.output(weights, "weights", size),
          static_cast<T>(1 - rate * options.weight_decay),
          static_cast<T>(rate / correction)};
}

template <class Context, class G, class W, class V>
auto sgd_job_of(const Context& ctx, G& gradient, W& weights, V& velocity,
                const sgd_options& options) {
  using T = element_t<W>;
  checked_arrays<T, executor_for<Context>> all{ctx, "sgd_step"};
  return in_default_mode([&] {
    return sgd_job<T>{update_of(all, gradient, weights, options),
                      all.output(velocity, "velocity", std::size(weights)),
                      convert<T>(options.momentum)};
  });
}

template <class Context, class Step, class G, class W, class M, class V>
auto adam_job_of(const Context& ctx, Step step, G& gradient, W& weights, M& first_moment,
                 V& second_moment, const adam_options& options) {
  using T = element_t<W>;
  checked_arrays<T, executor_for<Context>> all{ctx, "adam_step"};
  if (step < 1) fail("adam_step", "the step must be at least 1, but is ", step);
  return in_default_mode([&] {
    const strict<double> beta1 = options.beta1;
    const strict<double> beta2 = options.beta2;
    const std::size_t t = to_uint64(step);
    return adam_job<T>{update_of(all, gradient, weights, options, one_less_power(beta1, t)),
                       all.output(first_moment, "first_moment", std::size(weights)),
                       all.output(second_moment, "second_moment", std::size(weights)),
                       static_cast<T>(beta1),
                       static_cast<T>(1 - beta1),
                       static_cast<T>(beta2),
                       static_cast<T>(1 - beta2),
                       static_cast<T>(1 / sqrt(one_less_power(beta2, t))),
                       convert<T>(options.epsilon)};
  });
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Gradient descent with momentum.
///
/// Bits: v = momentum * v + g, and w = decay * w - rate * v, with decay = 1 - rate * weight_decay.
template <any_context Context, indexed_range G, writable_range W, writable_range V>
void sgd_step(const Context& ctx, G&& gradient, W&& weights, V&& velocity,
              const sgd_options& options = {}) {
  run_lanewise(detail::executor_for<Context>{ctx.schedule(), "sgd_step"},
               detail::sgd_job_of(ctx, gradient, weights, velocity, options));
}

/// Step number `step`, from 1, of Kingma and Ba (2015), with epsilon where PyTorch has it.
///
/// Bits:  in docs/specification.md, under "Updates".
/// Edges: a second moment that passes the range is kept scaled and negated, so its weight goes on
///        learning.
template <any_context Context, integer Step, indexed_range G, writable_range W, writable_range M,
          writable_range V>
void adam_step(const Context& ctx, Step step, G&& gradient, W&& weights, M&& first_moment,
               V&& second_moment, const adam_options& options = {}) {
  run_lanewise(
      detail::executor_for<Context>{ctx.schedule(), "adam_step"},
      detail::adam_job_of(ctx, step, gradient, weights, first_moment, second_moment, options));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
