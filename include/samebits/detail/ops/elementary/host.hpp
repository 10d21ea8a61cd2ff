// An elementary function of an array, on this thread.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>

#include <samebits/core/range.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class F, real T>
void apply_to_array(const T* x, std::size_t count, T* out) {
  SAMEBITS_UNLESS_PREBUILT(apply_to_array, (F, T), x, count, out) {
    SAMEBITS_DISPATCH(math::apply_all<F>(x, count, out));
  }
}
SAMEBITS_PREBUILD(
    apply_to_array,
    every<types<exp_function, exp2_function, expm1_function, log_function, log2_function,
                log10_function, log1p_function, sin_function, cos_function, tan_function,
                sinpi_function, cospi_function, asin_function, acos_function, atan_function,
                sinh_function, cosh_function, tanh_function, asinh_function, acosh_function,
                atanh_function, sigmoid_function, erf_function, erfc_function, sqrt_function,
                rsqrt_function, cbrt_function>,
          reals>);

template <real T>
using array_kernel = void (*)(const T* x, std::size_t count, T* out);

/// Ranges that are not arrays of `float` or `double` pass through a tile on the stack.
template <class Terms, class Out>
void apply_to_chunk(array_kernel<typename Terms::value_type> kernel, const Terms& terms,
                    std::size_t first, std::size_t count, const range_view<Out>& out) {
  using value = typename Terms::value_type;
  constexpr bool direct = std::same_as<Out, value*>;
  constexpr std::size_t limit = direct ? array_limit<Terms> : stack_tile;
  for (std::size_t done = 0; done < count; done += limit) {
    const std::size_t start = first + done;
    const std::size_t size = smaller(limit, count - done);
    with_arrays(terms, start, size, [&](const value* x) {
      if constexpr (direct) {
        kernel(x, size, out.begin() + start);
      } else {
        alignas(cache_line) value tile[stack_tile];
        kernel(x, size, tile);
        for (std::size_t i = 0; i < size; ++i) out[start + i] = std::iter_value_t<Out>(tile[i]);
      }
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
