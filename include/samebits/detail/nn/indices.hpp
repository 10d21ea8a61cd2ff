#pragma once

#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// A copy of a host range of picks, which have been checked.
template <indexed_range Indices>
std::size_t* checked_indices(const char* call, Indices& indices, const pick_limit& among,
                             arena& host) {
  static_assert(integer<element_t<Indices>>,
                "samebits: labels and tokens are integers of up to 64 bits");
  static_assert(
      !reaches_device_memory<begin_t<Indices>>(),
      "samebits: labels and tokens are read on the host, also under cuda_grid; copy them there");
  const auto from = view_of(indices);
  auto* const copy = host.take<std::size_t>(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    const element_t<Indices> index = from[i];
    if (is_negative(index) || to_uint64(index) >= among.limit) {
      pick_fault<element_t<Indices>>{among, i, index}.raise(call);
    }
    copy[i] = to_uint64(index);
  }
  return copy;
}

}  // namespace samebits::SAMEBITS_DETAIL::net
