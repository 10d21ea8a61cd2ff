// Products of complex numbers that no compiler fuses.
//
// std::complex<strict<T>> has the same product. Its quotient is (ac + bd, bc - ad) over c^2 + d^2,
// which is not scaled and may overflow. Both agree between libstdc++ and libc++ 19, and an older
// libc++ does not compile them. `norm`, `abs`, `sqrt`, `exp` and the other functions are
// libstdc++'s formulas in strict arithmetic, and do not compile with libc++.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// The product of two complex numbers of the standard library, of libcu++ or of Thrust.
///
/// Bits:        (ac - bd, ad + bc) for a + bi and c + di, with each operation rounded.
/// Same across: compilers, flags, standard libraries, CPU and GPU.
/// Edges:       a NaN is the canonical one, and is not turned back into an infinity as C's is.
template <detail::complex_number Z>
[[nodiscard]] SAMEBITS_HOST_DEVICE Z multiply(const Z& z, const Z& w) noexcept {
  using parts = detail::parts_t<Z>;
  using part = typename parts::part;
  const auto times = [x = detail::parts_of(z), y = detail::parts_of(w)](int i, int j) {
    return detail::unflushed<detail::pinned::multiply<part>>(x.of[i], y.of[j]);
  };
  const parts product{{detail::unflushed<detail::pinned::subtract<part>>(times(0, 0), times(1, 1)),
                       detail::unflushed<detail::pinned::add<part>>(times(0, 1), times(1, 0))}};
  return __builtin_bit_cast(Z, product);
}

}  // namespace samebits::inline SAMEBITS_ABI
