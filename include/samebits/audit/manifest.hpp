// The circumstances of a run: what to keep beside a result, to explain a later difference.
#pragma once

#include <concepts>
#include <cstdlib>
#include <string>
#include <string_view>

#include <samebits/audit/manifest/compare.hpp>
#include <samebits/audit/manifest/entries.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/platform/facts.hpp>
#include <samebits/reduction/policies.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The first argument of `add_device`, by which a later include's overload is found.
struct for_manifest {
  audit::manifest& run;
};

inline void add_surroundings(audit::manifest& run) {
  run.set("c_library", c_library_name());
  run.set("architecture", architecture_name);
  run.set("cpu", processor_name());
  run.set("fp.rounding", rounding_direction());
  if (const char* fate = fate_of_subnormals()) run.set("fp.subnormals", fate);
  for (const char* name : recorded_variables) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0')
      run.set(std::string{"env."} + name, std::string_view{value}.substr(0, 1024));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// The manifest of a run that uses `ctx`. The compiler and flags are those of the calling file, and
/// the floating-point mode is the calling thread's. Leave the second argument out.
template <any_context Context = context<>>
[[nodiscard]] manifest manifest_of(
    const Context& ctx = {}, samebits::detail::build_facts build = samebits::detail::this_build) {
  using samebits::detail::type_name;
  using reduction_type = typename Context::reduction_type;
  constexpr bool switchable = std::same_as<reduction_type, fast_atomic>;
  const bool determinism = determinism_enabled();

  manifest run;
  run.set("library",
          SAMEBITS_DOTTED(SAMEBITS_VERSION_MAJOR, SAMEBITS_VERSION_MINOR, SAMEBITS_VERSION_PATCH));
  run.set("specification", std::to_string(specification_version));
  run.set("seed", std::to_string(ctx.seed()));
  run.set("engine", type_name<typename Context::engine_type>());
  run.set("reduction", type_name<reduction_type>());
  run.set("determinism", determinism ? "on" : "off");
  run.set("reproducible", reproducible<Context> || (switchable && determinism) ? "yes" : "no");
  run.set("schedule", type_name<typename Context::schedule_type>());
  if constexpr (host_schedule<typename Context::schedule_type>) {
    run.set("threads", std::to_string(ctx.schedule().concurrency()));
  } else {
    static_assert(
        requires { add_device(samebits::detail::for_manifest{run}, ctx.schedule()); },
        "samebits: to audit a context with cuda_grid, include <samebits/audit.cuh>");
    add_device(samebits::detail::for_manifest{run}, ctx.schedule());
  }
  run.set("isa", isa_name(active_isa()));
  run.set("compiler", build.compiler);
  run.set("flags", build.flags + 1);
  run.set("standard_library", build.standard_library);
  samebits::detail::add_surroundings(run);
  return run;
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
