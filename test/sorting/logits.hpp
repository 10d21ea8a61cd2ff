#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/data.hpp"

namespace test {

/// Bell-shaped and within 16 of 0, with a deviation of 4.6. Each is a multiple of 2^-19, so making
/// it rounds nothing.
inline std::vector<float> some_logits(std::size_t count, std::uint64_t seed) {
  dice roll{seed};
  std::vector<float> logits(count);
  for (float& logit : logits) {
    std::int32_t sum = -(1 << 23);
    for (int i = 0; i < 4; ++i) sum += static_cast<std::int32_t>(roll.next() >> 42);
    logit = static_cast<float>(sum) * 0x1p-19F;
  }
  return logits;
}

}  // namespace test
