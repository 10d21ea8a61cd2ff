#include <optional>

#include <samebits/audit/self_test.hpp>
#include <samebits/detail/audit/manifest.cuh>

#include "doctor.hpp"

namespace sb = samebits;

std::optional<sb::audit::self_test_report> tool::examine_device(sb::audit::manifest& run) {
  const sb::audit::manifest here =
      sb::audit::manifest_of(sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>{});
  for (const auto& [key, value] : here.entries()) {
    if (key == "compiler") run.set("cuda.compiler", value);
    if (key.starts_with("cuda.")) run.set(key, value);
  }
  if (!sb::cuda_available()) return std::nullopt;
  return sb::audit::self_test(sb::cuda_grid{});
}
