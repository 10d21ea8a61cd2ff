// Deposits a million particles on a 64^3 grid, eight cells each, as particle-in-cell codes do.
//
// With float atomics the grid depends on the order in which particles arrive. With atomic_exact or
// atomic_fixed in their place it does not. The program fails if one of those two ever changes.
#include <algorithm>
#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/random/normal.hpp>

#include "deposit/cloud.hpp"
#include "deposit/gpu.hpp"

namespace deposit {
namespace {

/// A round cloud in the middle of the grid.
std::vector<particle> make_cloud(std::size_t count) {
  const sb::context<> ctx{42};
  std::vector<float> draws(4 * count);
  sb::generate(ctx, ctx.rng("cloud"), sb::normal<float>{32, 8}, draws);
  std::vector<particle> cloud(count);
  for (std::size_t i = 0; i < count; ++i) {
    cloud[i] = {{draws[4 * i], draws[4 * i + 1], draws[4 * i + 2]}, draws[4 * i + 3] / side};
  }
  return cloud;
}

std::vector<particle> shuffled(const std::vector<particle>& cloud) {
  const sb::context<> ctx{42};
  std::vector<particle> mixed(cloud.size());
  sb::shuffle(ctx, ctx.rng("order"), cloud, mixed);
  return mixed;
}

digests on_threads(const std::vector<particle>& cloud, int threads) {
  const sb::context<> ctx{0, sb::threads{threads}};
  return deposit_three_ways<std::vector>(ctx, [&](const auto& grid) {
    sb::for_each(ctx, cloud.size(), [&](std::size_t i) { spread(cloud[i], grid); });
  });
}

/// Prints runs of one cloud, and remembers what changed.
class table {
 public:
  explicit table(std::size_t particles) {
    std::printf("%-32s  %-16s  %-16s  %s\n", (std::to_string(particles) + " particles").c_str(),
                "float atomics", "atomic_exact", "atomic_fixed");
  }

  void add(const char* run, const digests& grids) {
    std::printf("  %-30s  %016" PRIx64 "  %016" PRIx64 "  %016" PRIx64 "\n", run, grids.floats,
                grids.exact, grids.fixed);
    runs_.push_back(grids);
  }

  /// Whether the library's cells gave one grid.
  [[nodiscard]] bool conclude() const {
    const auto same = [&](std::uint64_t digests::* kind) {
      return std::all_of(runs_.begin(), runs_.end(),
                         [&](const digests& run) { return run.*kind == runs_[0].*kind; });
    };
    std::printf("  %-30s  %-16s  %-16s  %s\n\n", "", same(&digests::floats) ? "same" : "changed",
                same(&digests::exact) ? "same" : "CHANGED",
                same(&digests::fixed) ? "same" : "CHANGED");
    return same(&digests::exact) && same(&digests::fixed);
  }

 private:
  std::vector<digests> runs_;
};

bool compare_runs(std::size_t particles, bool with_gpu) {
  const std::vector<particle> cloud = make_cloud(particles);
  const std::vector<particle> mixed = shuffled(cloud);
  table runs{particles};
  runs.add("1 thread", on_threads(cloud, 1));
  runs.add("1 thread, shuffled", on_threads(mixed, 1));
  runs.add("4 threads", on_threads(cloud, 4));
  if (with_gpu) {
    runs.add("GPU, blocks of 64", on_gpu(cloud, 64));
    runs.add("GPU, blocks of 256", on_gpu(cloud, 256));
    runs.add("GPU, blocks of 256, shuffled", on_gpu(mixed, 256));
  }
  return runs.conclude();
}

}  // namespace
}  // namespace deposit

int main() try {
  using deposit::gpu_kind;
  const gpu_kind gpu = deposit::find_gpu();
  bool passed = deposit::compare_runs(1'000'000, gpu == gpu_kind::real);
  if (gpu == gpu_kind::none) std::puts("No GPU was found, or the program was built without CUDA.");
  if (gpu == gpu_kind::simulated) {
    std::puts("The GPU is a simulator, so it gets a smaller cloud.\n");
    passed = deposit::compare_runs(20'000, true) && passed;
  }
  return passed ? 0 : 1;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
