// Turns pairs of elements through the angles of a table.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// An element of the walk is a pair. Without a table, it is one element, which is copied.
template <stored_real S>
struct rotary_job {
  using value_type = arithmetic_t<S>;
  static constexpr std::size_t cost = 2;

  walk<4> views;  ///< the pairs' first elements in out and x, the cosines, and the sines
  S* out;
  const S* x;
  const value_type* cosines = nullptr;
  const value_type* sines = nullptr;
  std::size_t out_partner = 0;  ///< how far a pair's second element is from its first
  std::size_t x_partner = 0;
  bool is_backwards = false;
  bool pairs_adjoin = false;  ///< whether a line is an array of pairs, in both out and x

  [[nodiscard]] bool suits_lanes() const noexcept {
    const bool in_arrays = pairs_adjoin || (views.step(0) == 1 && views.step(1) == 1);
    return in_arrays && views.step(2) == 1 && views.step(3) == 1;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/rotary/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {
namespace scalar::lanewise {

/// The device's kernel, and the host's for strides that do not suit lanes.
template <stored_real S>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void apply(const rotary_job<S>& job,
                                                const place<4>& at) noexcept {
  if (job.cosines == nullptr) {
    job.out[at[0]] = job.x[at[1]];
  } else {
    turn<false>(job, at, 0, 1);
  }
}

}  // namespace scalar::lanewise

template <stored_real S>
void rotate_some(const rotary_job<S>& job, std::size_t first, std::size_t count) {
  SAMEBITS_UNLESS_PREBUILT(rotate_some, (S), job, first, count) {
    if (!job.suits_lanes()) return scalar::lanewise::apply_to_some(job, job.views, first, count);
    if (job.cosines != nullptr) {
      SAMEBITS_DISPATCH(lanewise::turn_some(job, first, count));
    }
    for (auto line = job.views.lines(first, count); line.length() != 0; line.next()) {
      __builtin_memcpy(job.out + line.start(0), job.x + line.start(1), line.length() * sizeof(S));
    }
  }
}
SAMEBITS_PREBUILD(rotate_some, every<types<float, double, half, bfloat16>>);

template <stored_real S>
void apply_lanewise(const rotary_job<S>& job, std::size_t first, std::size_t count) {
  rotate_some<S>(job, first, count);
}

}  // namespace samebits::SAMEBITS_DETAIL
