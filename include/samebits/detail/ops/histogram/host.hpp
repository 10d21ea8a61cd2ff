// histogram on a host schedule. Floats and doubles between even edges take a vector kernel.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/histogram/definition.hpp>
#include <samebits/detail/ops/scatter_add/host.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/histogram/kernel.inl>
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

template <class Reduction, class Index, class Values, class Out>
void add_binned(const executor& on, std::type_identity<Reduction> /*policy*/,
                const scatter_job<Index, Values, range_view<Out>>& job) {
  if constexpr (!std::same_as<decltype(job.index.map), even_bin_finder>) {
    in_default_mode([&] {
      for (std::size_t j = 0; j <= job.out.size(); ++j) {
        if (job.index.map.broken_at(j)) job.index.map.fault_at(j).raise(on.call());
      }
    });
  }
  const held_terms bins{on, job.index, job.values.size()};
  scatter_add_values<Reduction>(on, bins.data(), job.values, job.out, true);
}

}  // namespace samebits::SAMEBITS_DETAIL
