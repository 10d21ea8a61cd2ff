// The activations of pieces, on the host.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/activations/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/activations/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void activate_array(activation what, const T* x, const T* factor, std::size_t count, T* out) {
  SAMEBITS_DISPATCH(decay::activate_all(what.shape, what.is_slope, x, factor, count, out));
}

/// An output of 16 bits is staged, so its piece fits a tile.
template <real16 S>
void round_in_place(float* values, std::size_t count) {
  S rounded[piece_limit];
  convert_array<float, S>(values, count, rounded, false);
  convert_array<S, float>(rounded, count, values, false);
}

/// Its details are an `activation_job`.
template <real T>
void activate_piece(const piece& x) {
  SAMEBITS_UNLESS_PREBUILT(activate_piece, (T), x) {
    const auto& job = *static_cast<const activation_job*>(x.details);
    T* const out = x.array<T>(0);
    const T* const factor = job.has_factor ? x.array<T>(2) : nullptr;
    if constexpr (sizeof(T) == 4) {
      if (job.rounding == element_kind::half || job.rounding == element_kind::bfloat16) {
        activate_array<T>(job.what, x.array<T>(1), nullptr, x.columns, out);
        (job.rounding == element_kind::half ? round_in_place<half>
                                            : round_in_place<bfloat16>)(out, x.columns);
        return activate_array<T>({curve::identity}, out, factor, x.columns, out);
      }
    }
    activate_array<T>(job.what, x.array<T>(1), factor, x.columns, out);
  }
}
SAMEBITS_PREBUILD(activate_piece, every<reals>);

template <real T>
struct activation_formula {
  using value_type = T;
  static constexpr std::size_t inputs = 2;
  activation_job job;

  SAMEBITS_HOST_DEVICE T operator()(const T (&x)[inputs]) const noexcept {
    return scalar::decay::activate_one<T>(job, x[0], x[1]);
  }

  [[nodiscard]] piece_work work() const noexcept {
    return {activate_piece<T>, &job, {}, kernel_grain / 4};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
