// The one place that knows the context's type. Parameters and tapes hide it, so the model and the
// training loop are compiled once for every reduction, and for both the host and the GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>

#include <samebits/audit/manifest.hpp>
#include <samebits/context.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/tape.hpp>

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
std::unique_ptr<workbench> workbench_with(std::uint64_t seed, const Schedule& how) {
  return std::make_unique<workbench>(sb::context<sb::philox4x32, Reduction, Schedule>{seed, how});
}

template <class Schedule>
std::unique_ptr<workbench> workbench_on(std::string_view reduction, std::uint64_t seed,
                                        const Schedule& how) {
  if (reduction == "exact") return workbench_with<sb::exact>(seed, how);
  if (reduction == "fast_atomic") return workbench_with<sb::fast_atomic>(seed, how);
  return workbench_with<sb::fixed_tree>(seed, how);
}

#if defined(SAMEBITS_EXAMPLE_CUDA) || defined(__CUDACC__)
std::unique_ptr<workbench> gpu_workbench(std::string_view reduction, std::uint64_t seed);
#else
inline std::unique_ptr<workbench> gpu_workbench(std::string_view /*reduction*/,
                                                std::uint64_t /*seed*/) {
  throw std::runtime_error{"this program was built without CUDA; leave out --device"};
}
#endif

}  // namespace train_lstm
