// `sgd_step` and `adam_step` for many parameters in one call, which the GPU takes in few launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/algorithm/optimizer_steps.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// No two of them share an array.
template <real T>
struct parameter_update {
  std::uint64_t step;
  std::span<const T> gradient;
  std::span<T> weights;
  std::span<T> moments[2];
};

template <real T>
using parameter_updates = std::span<const parameter_update<T>>;

template <class Context, real T>
void sgd_steps(const Context& ctx, parameter_updates<T> all, const sgd_options& options) {
  run_updates(executor_for<Context>{ctx.schedule(), "sgd_step"}, all.size(), [&](std::size_t i) {
    return sgd_job_of(ctx, all[i].gradient, all[i].weights, all[i].moments[0], options);
  });
}

template <class Context, real T>
void adam_steps(const Context& ctx, parameter_updates<T> all, const adam_options& options) {
  run_updates(executor_for<Context>{ctx.schedule(), "adam_step"}, all.size(), [&](std::size_t i) {
    const parameter_update<T>& each = all[i];
    return adam_job_of(ctx, each.step, each.gradient, each.weights, each.moments[0],
                       each.moments[1], options);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL::net
