#pragma once

#include <memory>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/nn/executor.hpp>
#include <samebits/detail/nn/host_executor.hpp>
#include <samebits/reduction/reduction.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/nn/executor.cuh>
#endif

namespace samebits::SAMEBITS_DETAIL::net {

template <real T, class Engine, class Reduction, class Schedule>
std::unique_ptr<const executor<T>> make_executor(const context<Engine, Reduction, Schedule>& ctx) {
  static_assert(allowed_reduction<Reduction>());
  using chosen = typename executor_choice<T, Engine, Reduction, Schedule>::type;
  return std::make_unique<chosen>(ctx.schedule());
}

}  // namespace samebits::SAMEBITS_DETAIL::net
