// The rule for the offsets of segments, which the host and the device both apply.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// An offset and what it is measured against. Values are held modulo 2^64.
struct offset_fault {
  std::size_t position;
  std::uint64_t value;
  std::uint64_t previous;  // 0 for the first
  std::size_t limit;
  bool is_signed;

  /// A negative offset is above any limit too.
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_broken() const noexcept {
    return value < previous || value > limit;
  }

  [[noreturn]] void raise(const char* call) const {
    const auto as_signed = static_cast<std::int64_t>(value);
    if (is_signed && as_signed < 0) {
      fail(call, "offsets[", position, "] is negative: ", as_signed);
    }
    if (value > limit) {
      fail(call, "offsets[", position, "] is ", value, ", but x has ", limit, " elements");
    }
    fail(call, "offsets[", position, "] is ", value, ", below offsets[", position - 1,
         "], which is ", previous, "; offsets must not decrease");
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
