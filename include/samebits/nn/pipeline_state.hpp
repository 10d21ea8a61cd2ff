#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits::nn {

/// All that a `pipeline` remembers. `position` counts the epoch's samples that have been handed
/// out, to all shards together, so it means the same at any batch size and number of processes.
struct pipeline_state {
  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
  std::uint64_t position = 0;

  SAMEBITS_API friend constexpr bool operator==(const pipeline_state&,
                                                const pipeline_state&) = default;
};

}  // namespace samebits::nn
