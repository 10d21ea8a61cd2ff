// What a kernel may know about an instruction set, as `tuning`. These facts change its speed alone.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct vector_tuning {
  std::size_t registers = 16;
  /// `load_where` and `store_where` are one instruction, for lanes of 32 and 64 bits.
  bool has_masked_access = false;
  /// `add_where` costs no more than `add`.
  bool has_masked_arithmetic = false;
  /// `with_canonical_nans` costs no more than looking for a NaN.
  bool has_cheap_canonical_nans = false;
  /// A vector is a cache line, so every load that is not aligned straddles two.
  bool fills_cache_line = false;
  /// A vector is two pieces of 16 bytes. A move within them and one of whole pieces are together
  /// quicker than one of any words.
  bool has_two_pieces = false;
  /// AMD's cores get more from memory by reading several places at once than by fetching far ahead.
  bool streams_on_amd = false;
  /// Intel's cores fetch more lines at once from two pages than from one.
  bool fetches_pages_on_intel = false;
  /// Widening 16-bit floats takes little from a stream of multiply-adds.
  bool widens_on_spare_ports = false;
};

/// For vectors of that many bytes, or with 0 for one lane.
consteval vector_tuning tuning_for(std::size_t bytes) {
  return {.registers = bytes == 16 || bytes == 64 ? 32U : 16U,
          .has_masked_access = bytes >= 32,
          .has_masked_arithmetic = bytes == 64,
          .has_cheap_canonical_nans = bytes == 0 || bytes == 64,
          .fills_cache_line = bytes == 64,
          .has_two_pieces = bytes == 32,
          .streams_on_amd = bytes == 32,
          .fetches_pages_on_intel = bytes >= 32,
          .widens_on_spare_ports = bytes == 32};
}

}  // namespace samebits::SAMEBITS_DETAIL
