#pragma once

#include "golden/compat.hpp"
#include "golden/core.hpp"
#include "golden/harness.hpp"
#include "golden/sampling.hpp"

namespace golden {

/// Runs every area's cases. `on.failures()` is then empty if all is well.
template <class Platform>
void run_all(Platform& on) {
  core::run(on);
  sampling::run(on);
  compat::run(on);
}

}  // namespace golden
