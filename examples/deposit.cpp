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

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/algorithm/totals.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/normal.hpp>

namespace deposit {

namespace sb = samebits;

inline constexpr int side = 64;
inline constexpr std::size_t cells = std::size_t{side} * side * side;

struct particle {
  float position[3];
  float charge;
};

/// Shares the charge among the eight nearest cells of a periodic grid. The shares are computed in
/// strict<float>, so that no compiler or processor rounds them differently.
template <class Grid>
SAMEBITS_HOST_DEVICE void spread(const particle& p, const Grid& grid) {
  using real = sb::strict<float>;
  for (int corner = 0; corner < 8; ++corner) {
    int cell = 0;
    real share = p.charge;
    for (int axis = 0; axis < 3; ++axis) {
      const real x = real{p.position[axis]} + float{side};  // not negative
      const int below = static_cast<int>(x.value());
      const real past = x - static_cast<float>(below);
      const int up = corner >> axis & 1;
      cell = cell * side + (below + up) % side;
      share = share * (up == 1 ? past : 1.0F - past);
    }
    grid.add(cell, share.value());
  }
}

/// What such code usually has.
struct float_atomics {
  sb::matrix_view<float> grid;

  SAMEBITS_HOST_DEVICE void add(int cell, float value) const {
    float* const sum = &grid(cell, 0);
#if defined(__CUDA_ARCH__)
    atomicAdd(sum, value);
#else
    float before = 0;
    float after = 0;
    __atomic_load(sum, &before, __ATOMIC_RELAXED);
    do {
      after = before + value;
    } while (
        !__atomic_compare_exchange(sum, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
#endif
  }
};

struct digests {
  std::uint64_t floats;
  std::uint64_t exact;
  std::uint64_t fixed;
};

/// `spread_all(grid)` spreads every particle. A new `Array` holds zeros.
template <template <class...> class Array, class Context, class SpreadAll>
digests deposit_three_ways(const Context& ctx, const SpreadAll& spread_all) {
  Array<float> density(cells);
  spread_all(float_atomics{{density.data(), cells, 1}});
  const std::uint64_t floats = sb::digest(ctx, density);

  const auto digest_of = [&](const auto& grid) {
    spread_all(grid);
    sb::totals(ctx, grid, density);  // an overflow, infinity or NaN would throw
    return sb::digest(ctx, density);
  };
  Array<std::uint64_t> exact_words(sb::atomic_exact<float>::words_for(cells));
  Array<std::uint64_t> fixed_words(sb::atomic_fixed<float>::words_for(cells));
  return {floats, digest_of(sb::atomic_exact<float>{exact_words}),
          digest_of(sb::atomic_fixed<float>{fixed_words, 0x1p-40F})};  // totals up to 2^23
}

// deposit/gpu.cu defines these. It is linked only if there is a CUDA compiler.

enum class gpu_kind : std::uint8_t { none, simulated, real };

#if defined(SAMEBITS_EXAMPLE_CUDA) || defined(__CUDACC__)
gpu_kind find_gpu();
digests on_gpu(const std::vector<particle>& cloud, unsigned block_size);
#else
inline gpu_kind find_gpu() { return gpu_kind::none; }
inline digests on_gpu(const std::vector<particle>& /*cloud*/, unsigned /*block_size*/) {
  return {};
}
#endif

}  // namespace deposit

#if !defined(__CUDACC__)  // gpu.cu includes this file, for the part above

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

#endif
