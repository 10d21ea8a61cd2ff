// Sums of arrays on the host, with no promise about the order.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/any_order.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The sum of x[0..count), or with `y` the rounded products. A NaN may be any.
template <real T, std::same_as<T>... Factor>
SAMEBITS_INLINE T sum_in_any_order(std::size_t count, const T* x, const Factor*... y) {
  SAMEBITS_UNLESS_PREBUILT(sum_in_any_order, (T, Factor...), count, x, y...) {
    SAMEBITS_DISPATCH(add_in_any_order(count, leaves < T, sizeof...(y) != 0 > {x, y...}));
  }
}
SAMEBITS_PREBUILD(sum_in_any_order, every<reals>,
                  types<types<float, float>, types<double, double>>);

}  // namespace samebits::SAMEBITS_DETAIL
