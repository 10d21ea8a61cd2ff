#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// A copy of a host range of picks, which have been checked. One that is `ignored` passes too.
template <integer Kept = std::size_t, indexed_range Indices>
Kept* checked_indices(const char* call, Indices& indices, const pick_limit& among, arena& host,
                      const std::int64_t* ignored = nullptr) {
  static_assert(integer<element_t<Indices>>,
                "samebits: labels and tokens are integers of up to 64 bits");
  static_assert(
      !reaches_device_memory<begin_t<Indices>>(),
      "samebits: labels and tokens are read on the host, also under cuda_grid; copy them there");
  const auto from = view_of(indices);
  auto* const copy = host.take<Kept>(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    const element_t<Indices> index = from[i];
    const bool is_ignored = ignored != nullptr && to_uint64(index) == to_uint64(*ignored) &&
                            is_negative(index) == is_negative(*ignored);
    if (!is_ignored && (is_negative(index) || to_uint64(index) >= among.limit)) {
      pick_fault<element_t<Indices>>{among, i, index}.raise(call);
    }
    copy[i] = static_cast<Kept>(to_uint64(index));
  }
  return copy;
}

}  // namespace samebits::SAMEBITS_DETAIL::net
