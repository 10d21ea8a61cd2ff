#pragma once

#include <cstdint>

#include <samebits/core/half.hpp>

namespace test {

/// Another library's type.
struct foreign_half {
  std::uint16_t raw;
};

}  // namespace test

template <>
struct samebits::float16_format<test::foreign_half> {
  using type = half;
};
