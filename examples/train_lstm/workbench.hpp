// The one place that knows the context's type. Parameters and tapes hide it, so the model and the
// training loop are compiled once for every reduction, and for both the host and the GPU.
#pragma once

#include <memory>

#include <samebits/audit/manifest.hpp>
#include <samebits/context.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/tape.hpp>

#include "options.hpp"

namespace train_lstm {

namespace sb = samebits;
namespace nn = samebits::nn;

struct workbench {
  template <sb::any_context Context>
  explicit workbench(const Context& ctx)
      : weights(ctx), tape(ctx), manifest(sb::audit::manifest_of(ctx)) {}

  nn::parameters<float> weights;
  nn::tape<float> tape;
  sb::audit::manifest manifest;
};

template <class Reduction, class Schedule>
std::unique_ptr<workbench> workbench_with(const options& chosen, const Schedule& how) {
  return std::make_unique<workbench>(
      sb::context<sb::philox4x32, Reduction, Schedule>{chosen.seed, how});
}

template <class Schedule>
std::unique_ptr<workbench> workbench_on(const options& chosen, const Schedule& how) {
  if (chosen.reduction == "exact") return workbench_with<sb::exact>(chosen, how);
  if (chosen.reduction == "fast_atomic") return workbench_with<sb::fast_atomic>(chosen, how);
  return workbench_with<sb::fixed_tree>(chosen, how);
}

}  // namespace train_lstm
