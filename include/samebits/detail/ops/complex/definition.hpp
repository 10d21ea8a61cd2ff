// The terms of sums and dots of complex numbers, whose arrays are read as arrays of their parts.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Term i is complex number i of `x`, or its product with that of `y`.
template <real T, bool Products>
struct complex_terms {
  const T* x;
  const T* y = nullptr;
  bits_t<T> flip = 0;  // the sign bit, for the conjugates of x

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE several<T, 2> operator()(std::size_t i) const noexcept {
    if constexpr (Products) {
      const T a = x[2 * i];
      const T b = from_bits<T>(to_bits(x[2 * i + 1]) ^ flip);
      const T c = y[2 * i];
      const T d = y[2 * i + 1];
      return {{pinned::subtract(pinned::multiply(a, c), pinned::multiply(b, d)),
               pinned::add(pinned::multiply(a, d), pinned::multiply(b, c))}};
    } else {
      return {{x[2 * i], x[2 * i + 1]}};
    }
  }

  /// Writes the first of `count` terms with a kernel, and returns how many.
  std::size_t fill(std::size_t first, std::size_t count, T* to, std::size_t pitch) const;
};

/// What the parts of x are multiplied by, for one part of an exact dot: those of `y`, in each pair
/// exchanged if `swap` is 1, and then the second with its sign changed by `flip`.
template <real T>
struct crossed_parts {
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  const T* y;
  difference_type swap;
  bits_t<T> flip;

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T operator[](difference_type i) const noexcept {
    return from_bits<T>(to_bits(y[i ^ swap]) ^ (i % 2 == 0 ? 0 : flip));
  }
};

namespace scalar {

template <class... Arguments>
std::size_t split_complex(const Arguments&... /*arguments*/) noexcept {
  return 0;
}

}  // namespace scalar
}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/complex/kernel.inl>
#include <samebits/detail/simd/each_vector_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T, bool Products>
std::size_t complex_terms<T, Products>::fill(std::size_t first, std::size_t count, T* to,
                                             std::size_t pitch) const {
  SAMEBITS_DISPATCH(split_complex(*this, first, count, to, to + pitch));
}

}  // namespace samebits::SAMEBITS_DETAIL
