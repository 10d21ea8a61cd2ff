// The optimisers' steps. `decay` is the part of a weight that stays.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// 1 - base^exponent. The power is the product of the repeated squares, from the lowest up.
inline strict<double> one_less_power(strict<double> base, std::uint64_t exponent) noexcept {
  strict<double> power = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) power *= base;
  }
  return 1 - power;
}

template <real T>
struct update_job {
  using value_type = T;
  static constexpr std::size_t cost = 4;

  walk<1> views;
  const T* gradient;
  T* weights;
  T decay;
  T rate;  ///< Adam's has the first moment's correction

  [[nodiscard]] static bool suits_lanes() noexcept { return true; }
};

template <real T>
struct sgd_job : update_job<T> {
  static constexpr std::size_t cost = 2;

  T* velocity;
  T momentum;
};

template <real T>
struct adam_job : update_job<T> {
  T* first;
  T* second;
  T beta1;
  T rest1;
  T beta2;
  T rest2;
  T correction;  ///< of the second moment's root
  T epsilon;
};

SAMEBITS_PREBUILD_LANEWISE(sgd_job);
SAMEBITS_PREBUILD_LANEWISE(adam_job);

/// Runs `job_at(i)` for each i below `count`. No two of them share an array.
template <class Executor, class JobAt>
void run_updates(const Executor& on, std::size_t count, const JobAt& job_at) {
  for (std::size_t i = 0; i < count; ++i) run_lanewise(on, job_at(i));
}

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/updates/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
