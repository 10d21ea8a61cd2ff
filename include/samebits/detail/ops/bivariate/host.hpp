// A function of two arrays, on this thread.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/bivariate/scalar.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL::scalar::math {

template <class F, real T>
SAMEBITS_ENTRY void apply_to_pairs(const T* x, const T* y, std::size_t count, T* out) noexcept {
  for (std::size_t i = 0; i < count; ++i) out[i] = apply_two<F>(x[i], y[i]);
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::math

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/bivariate/apply.inl>
#include <samebits/detail/simd/each_vector_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <class F, real T>
void apply_to_arrays(const T* x, const T* y, std::size_t count, T* out) {
  SAMEBITS_UNLESS_PREBUILT(apply_to_arrays, (F, T), x, y, count, out) {
    SAMEBITS_DISPATCH(math::apply_to_pairs<F>(x, y, count, out));
  }
}
SAMEBITS_PREBUILD(apply_to_arrays,
                  every<types<pow_function, hypot_function, atan2_function>, reals>);

/// Reads as an array of one value.
template <real T>
struct repeated {
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  T value;

  SAMEBITS_HOST_DEVICE T operator[](difference_type /*i*/) const noexcept { return value; }
};

/// It fills whole cache lines, for which GCC uses vectors even at -O2.
template <real T, class Use>
void with_arrays(const mapped_terms<T, repeated<T>>& terms, std::size_t /*first*/,
                 std::size_t count, const Use& use) {
  alignas(cache_line) T tile[stack_tile];
  const T value = terms.first.value;
  for (std::size_t line = 0; line < count; line += cache_line / sizeof(T)) {
    for (std::size_t i = 0; i < cache_line / sizeof(T); ++i) tile[line + i] = value;
  }
  use(static_cast<const T*>(tile));
}

/// Arguments that are not arrays of `float` or `double` pass through tiles on the stack.
template <class F, class X, class Y, class Out>
void apply_to_chunks(const X& x, const Y& y, std::size_t first, std::size_t count,
                     const range_view<Out>& out) {
  using value = typename X::value_type;
  constexpr bool direct = std::same_as<Out, value*>;
  constexpr std::size_t limit = direct ? smaller(array_limit<X>, array_limit<Y>) : stack_tile;
  for (std::size_t done = 0; done < count; done += limit) {
    const std::size_t start = first + done;
    const std::size_t size = smaller(limit, count - done);
    with_arrays(x, start, size, [&](const value* xs) {
      with_arrays(y, start, size, [&](const value* ys) {
        if constexpr (direct) {
          apply_to_arrays<F>(xs, ys, size, out.begin() + start);
        } else {
          alignas(cache_line) value tile[stack_tile];
          apply_to_arrays<F>(xs, ys, size, tile);
          for (std::size_t i = 0; i < size; ++i) out[start + i] = std::iter_value_t<Out>(tile[i]);
        }
      });
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
