#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace reproduce {

/// What to sum, and how often.
struct job {
  const double* values = nullptr;  // null if they are generated
  std::uint64_t count = 0;
  std::uint64_t seed = 0;
  std::size_t runs = 0;  // 0 for as many as fit in a moment
};

/// No row has more runs, since each run keeps a total of its own.
inline constexpr std::size_t max_runs = 20'000;

/// What the runs of one row gave.
struct outcome {
  std::map<std::uint64_t, std::size_t> runs_by_bits;
  double bytes_per_second = 0;  // 0 if there is no figure
};

}  // namespace reproduce
