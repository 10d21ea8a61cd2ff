// The part of `samebits doctor` that nvcc compiles.
#pragma once

#include <optional>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/audit/self_test/report.hpp>

namespace tool {

/// Adds the CUDA entries to `run`, and tests the device if there is one.
std::optional<samebits::audit::self_test_report> examine_device(samebits::audit::manifest& run);

}  // namespace tool
