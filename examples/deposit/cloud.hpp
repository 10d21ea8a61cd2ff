// The deposit itself, which is the same code on the host and on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/totals.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/strict.hpp>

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

}  // namespace deposit
