// Finds bins on the host, where floats and doubles between even edges take a vector kernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/scatter/bin_finders.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/scatter/bins.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
std::size_t confirmed_bins(const even_bin_finder& bins, const T* x, std::size_t count,
                           std::uint64_t* out) {
  SAMEBITS_DISPATCH(guess_bins(bins, x, count, out));
}

template <real T>
void copy_terms(const mapped_terms<std::uint64_t, const T*, even_bin_finder>& terms,
                std::size_t first, std::size_t count, std::uint64_t* out) {
  const even_bin_finder bins = terms.map;
  const T* const x = terms.first + first;
  for (std::size_t i = 0; i < count;) {
    i += confirmed_bins(bins, x + i, count - i, out + i);
    for (const std::size_t end = smaller(i + 16, count); i < end; ++i) out[i] = bins(x[i]);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
